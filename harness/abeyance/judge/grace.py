"""How long a controller may act on what it last saw.

A controller reads a cache, so a write can be justified by a version of an object that has just been replaced. Such a
version stays believable for the grace, or until the controller shows that it has seen the next one.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from abeyance.history import Change, Note, Obj, World, condition, dig

#: Seconds at work in which a controller must learn of a change, or land a write that it has already decided.
GRACE = 5.0


class Clock:
    """Time at work: it stands still under a fault or a hold."""

    def __init__(self, world: World) -> None:
        self._world = world
        #: The history's time, which never stands still.
        self.t = 0.0
        self._running = True
        self._disturbed = -math.inf
        self.now = 0.0

    def advance(self, t: float) -> None:
        if t > self.t:
            if self._running:
                self.now += t - self.t
            self.t = t

    def notice(self, note: Note) -> None:
        self.advance(note.t)
        self._running = not self._world.disturbances
        if not self._running:
            self._disturbed = self.now

    def past(self, since: float, seconds: float = GRACE) -> bool:
        return self.now - since >= seconds

    @property
    def calm(self) -> bool:
        """Whether the last disturbance ended at least a grace ago."""
        return self.past(self._disturbed)


@dataclass(slots=True)
class _Version:
    #: None while the object did not exist.
    change: Change | None
    #: The resource version at which Kueue showed that it has seen a later one.
    outdated: int | None = None


class Versions:
    """The believable versions of the objects of one kind. Versions that agree in `essence` count as one."""

    def __init__(self, clock: Clock, essence: Callable[[Obj], object] = lambda obj: obj.get("spec")) -> None:
        self._clock = clock
        self._essence = essence
        self._objects: dict[tuple[str, str], dict[str, deque[_Version]]] = defaultdict(dict)
        self._replaced: deque[tuple[float, tuple[str, str], str]] = deque()

    def record(self, change: Change) -> None:
        self._expire()
        scope = change.cluster, change.namespace
        versions = self._objects[scope].setdefault(change.name, deque())
        if not versions:
            versions.append(_Version(change if change.op == "found" else None))
        latest = versions[-1].change
        if change.op == "deleted" or not latest or self._essence(latest.object) != self._essence(change.object):
            versions.append(_Version(None if change.op == "deleted" else change))
            self._replaced.append((self._clock.now, scope, change.name))
        if len(versions) > 1 and change.op == "changed" and _observed(change.object):
            for version in list(versions)[:-1]:
                version.outdated = version.outdated or change.rv

    def states(self, cluster: str, name: str, namespace: str = "", *, born: int = 0) -> list[Change | None]:
        """Newest first, with None for absence, as they bear on a Workload created at resource version `born`."""
        self._expire()
        versions = self._objects.get((cluster, namespace), {}).get(name, ())
        return [each.change for each in reversed(versions) if self._believable(each, born)] or [None]

    def of(self, cluster: str, name: str, namespace: str = "", *, born: int = 0) -> list[Change]:
        """The states in which the object exists."""
        return [each for each in self.states(cluster, name, namespace, born=born) if each]

    def like(self, change: Change) -> list[Change]:
        """The believable versions of the very object that `change` is one of."""
        return [each for each in self.of(change.cluster, change.name, change.namespace) if each.uid == change.uid]

    def names(self, cluster: str, namespace: str = "") -> list[str]:
        self._expire()
        return list(self._objects.get((cluster, namespace), ()))

    def _believable(self, version: _Version, born: int) -> bool:
        # The scheduler may have decided on an older Workload just before, and not yet written it.
        return version.outdated is None or born < version.outdated

    def _expire(self) -> None:
        while self._replaced and self._clock.past(self._replaced[0][0]):
            _, scope, name = self._replaced.popleft()
            versions = self._objects[scope][name]
            versions.popleft()
            if len(versions) == 1 and not versions[0].change:
                del self._objects[scope][name]
                if not self._objects[scope]:
                    del self._objects[scope]


def _observed(queue: Obj) -> bool:
    """Whether a queue's status answers its present spec."""
    active = condition(queue, "Active")
    if not active or active.get("observedGeneration", -1) != queue["metadata"].get("generation"):
        return False
    return bool(dig(queue, "spec", "stopPolicy", default="None") == "None" or active["status"] == "False")
