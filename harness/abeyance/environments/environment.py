"""What a scenario runs on."""

from collections.abc import Collection
from dataclasses import dataclass

from abeyance.environments.component import Component
from abeyance.recorder import CORE_KINDS, Watched


@dataclass(frozen=True)
class Environment:
    """A topology, the components on each of its clusters, and the names of those that must not be there."""

    components: tuple[Component, ...]
    topology: str = "single"
    without: tuple[str, ...] = ()
    #: Whether it is for someone else's program: see `Package.mirrored`.
    mirrored: bool = False

    @property
    def layout(self) -> str:
        """Environments with the same layout take turns on the same clusters: reconfiguring is cheaper than starting."""
        return "-without-".join([self.topology, *sorted(self.without)])

    def among(self, selected: Collection["Environment"]) -> "Environment":
        """What stands for it in a run whose scenarios ask for `selected`. One install may serve several of them."""
        return self

    @property
    def watches(self) -> tuple[Watched, ...]:
        return tuple(
            dict.fromkeys([*CORE_KINDS, *(kind for component in self.components for kind in component.watches)])
        )
