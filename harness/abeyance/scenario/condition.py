"""What a scenario waits for, or forbids."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from abeyance.history import Change, Obj, World
from abeyance.kube import Ref
from abeyance.scenario.timeline import Timeline


class Tracked:
    """The part of a Handle that conditions use: which object it is."""

    def __init__(self, cluster: Timeline, obj: Obj) -> None:
        self.cluster, self.ref = cluster, Ref.of(obj)
        #: The object as it was when the handle was made.
        self.first = first = Change(0, cluster.name, "created", obj)
        self.kind, self.name, self.namespace, self.uid = first.kind, first.name, first.namespace, first.uid

    def __repr__(self) -> str:
        return str(self.ref)

    def within(self, world: World) -> Obj | None:
        """The object in one state of the history, if it is live there."""
        change = world.by_uid(self.cluster.name, self.uid)
        return change.object if change else None


@dataclass(frozen=True)
class Condition:
    """A statement about the state of one cluster. Combine them with `&`, `|` and `~`."""

    text: str
    #: The objects that it is about; a failure shows their changes. The first says which cluster it is on.
    about: tuple[Tracked, ...]
    #: The only kinds that `holds` may read.
    kinds: frozenset[str]
    holds: Callable[[World], bool]

    @property
    def cluster(self) -> Timeline:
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
    #: Is given the Cluster of the forbidden condition.
    journey: Callable[[Any], Journey]
