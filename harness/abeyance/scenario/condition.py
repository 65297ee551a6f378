"""What a scenario waits for, or forbids."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from abeyance.history import World

if TYPE_CHECKING:
    from abeyance.scenario.cluster import Cluster
    from abeyance.scenario.handle import Handle


@dataclass(frozen=True)
class Condition:
    """A statement about the state of one cluster. Combine them with `&`, `|` and `~`."""

    text: str
    #: The objects that it is about; a failure shows their changes. The first says which cluster it is on.
    about: tuple["Handle", ...]
    #: The only kinds that `holds` may read.
    kinds: frozenset[str]
    holds: Callable[[World], bool]

    @property
    def cluster(self) -> "Cluster":
        return self.about[0].cluster

    def __invert__(self) -> "Condition":
        return Condition(f"not ({self.text})", self.about, self.kinds, lambda world: not self.holds(world))

    def __and__(self, other: "Condition") -> "Condition":
        return self._join("and", other, lambda world: self.holds(world) and other.holds(world))

    def __or__(self, other: "Condition") -> "Condition":
        return self._join("or", other, lambda world: self.holds(world) or other.holds(world))

    def __bool__(self) -> bool:
        raise TypeError("a condition is neither true nor false: give it to eventually() or never(), and use & | ~")

    def _join(self, word: str, other: "Condition", holds: Callable[[World], bool]) -> "Condition":
        if other.cluster is not self.cluster:
            raise ValueError("two clusters have no common moment, so their conditions cannot be combined")
        return Condition(f"{self.text} {word} {other.text}", self.about + other.about, self.kinds | other.kinds, holds)


#: Yields each condition to await. Is told whether that one came about after the scenario's last write and wait.
Journey = Generator[Condition, bool, None]


@dataclass(frozen=True)
class Witness:
    """Evidence that a controller had its chance to do the forbidden thing."""

    text: str
    journey: Callable[["Cluster"], Journey]
