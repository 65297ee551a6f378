"""What a scenario runs on."""

from dataclasses import dataclass

from abeyance.environments.component import Component
from abeyance.recorder import CORE_KINDS, Watched
from abeyance.systems.kfp.install import KFP
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.multikueue.install import MultiKueue
from abeyance.systems.trustyai.install import TrustyAI


@dataclass(frozen=True)
class Environment:
    """A topology, the components on each of its clusters, and the names of those that must not be there."""

    components: tuple[Component, ...]
    topology: str = "single"
    without: tuple[str, ...] = ()

    @property
    def layout(self) -> str:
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
