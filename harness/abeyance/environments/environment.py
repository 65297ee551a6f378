"""What a scenario runs on."""

from dataclasses import dataclass

from abeyance.components import Component, Kueue
from abeyance.components.kfp import KFP
from abeyance.components.multikueue import MultiKueue
from abeyance.components.trustyai import TrustyAI
from abeyance.recorder import CORE_KINDS, Watched


@dataclass(frozen=True)
class Environment:
    """A topology, the components on each of its clusters, and the names of those that must not be there."""

    components: tuple[Component, ...]
    topology: str = "single"
    without: tuple[str, ...] = ()

    @property
    def site(self) -> str:
        """Environments with the same site take turns on the same clusters: reconfiguring is cheaper than starting."""
        return "-without-".join([self.topology, *sorted(self.without)])

    @property
    def watches(self) -> tuple[Watched, ...]:
        return (*CORE_KINDS, *(kind for component in self.components for kind in component.watches))


DEFAULT = Environment((Kueue(),))
MULTIKUEUE = Environment((MultiKueue(),), "multikueue")
VIEWS = Environment((Kueue(featureGates={"VisibilityOnDemand": True}, metrics={"enableClusterQueueResources": True}),))
PIPELINES = Environment((KFP(),))
QUEUED_PIPELINES = Environment((KFP(), Kueue()))

#: Each suite's main environment, which `abeyance up` and `abeyance watch` provide.
SUITES = {
    "kueue": DEFAULT,
    "multikueue": MULTIKUEUE,
    "views": VIEWS,
    "trustyai": Environment((Kueue(), TrustyAI())),
    "kfp": QUEUED_PIPELINES,
}
