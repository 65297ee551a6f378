"""What one cluster holds, as far as it bears on admission."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar, cast

from abeyance.history import FOREIGN_POD, Change, Obj, condition, dig, is_true
from abeyance.judge.sharing import once_per_change
from abeyance.systems.kueue.invariants.jobs import terminating
from abeyance.systems.kueue.invariants.model.placements import Domain, Placement, placements
from abeyance.systems.kueue.invariants.quotas import Pool, parent
from abeyance.systems.kueue.kinds import workload

T = TypeVar("T")

#: The kinds that the model reads.
KINDS = frozenset(
    {"Workload", "LocalQueue", "ClusterQueue", "Cohort", "ResourceFlavor", "AdmissionCheck", "Topology"}
    | {"Namespace", "LimitRange", "RuntimeClass", "Node", "Pod", FOREIGN_POD}
)

_PLACED_BY_KUEUE = tuple(
    f"kueue.x-k8s.io/podset-{each}-topology" for each in ("required", "preferred", "unconstrained", "slice-required")
)


@dataclass(slots=True, eq=False)
class Holder:
    """A Workload that holds quota. One that is evicted or deactivated is `leaving`, and holds it until it has left."""

    wl: Change
    queue: str
    usage: dict[Pool, Fraction]
    placements: list[Placement]
    leaving: bool


class Effect(NamedTuple):
    """What a change did."""

    #: The ClusterQueues of a Workload, before and after. Empty for other kinds, which may bear on any queue.
    queues: frozenset[str] = frozenset()
    held: Holder | None = None
    holds: Holder | None = None

    @property
    def moves_quota(self) -> bool:
        old, new = self.held, self.holds
        return (old and (old.queue, old.usage, old.leaving)) != (new and (new.queue, new.usage, new.leaving))


class State:
    def __init__(
        self,
        config: Obj,
        changes: Iterable[Change] = (),
        *,
        recorded: Callable[[str], bool] = lambda kind: True,
        whole: bool = True,
        now: float | None = None,
    ) -> None:
        """`config` is Kueue's Configuration, and `recorded` says whether the objects of a kind are among `changes`.

        `whole` means that no other Workloads share the cluster. `now` is the cluster's time, in seconds of the epoch.
        """
        self.config, self.recorded, self.whole, self._now = config, recorded, whole, now
        #: How many objects the model has looked at, for a caller that must bound its work.
        self.work = 0
        #: By ClusterQueue, then by UID.
        self.holders: dict[str, dict[str, Holder]] = defaultdict(dict)
        self.leaving: dict[str, dict[str, Holder]] = defaultdict(dict)
        self.unadmitted: dict[str, dict[str, Holder]] = defaultdict(dict)
        self.used: dict[str, dict[Pool, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
        #: By levels, then by their values.
        self.placed: dict[tuple[str, ...], dict[tuple[str, ...], set[Holder]]] = {}
        self._pending: dict[tuple[str, str], dict[str, Change]] = defaultdict(dict)
        self._pods: dict[str, dict[str, Change]] = defaultdict(dict)
        self._named: dict[tuple[str, str], dict[str, Change]] = defaultdict(dict)
        self._known: dict[str, tuple[object, Change, Holder | None]] = {}
        self._memo: dict[Hashable, Any] = {}
        self._lasting: dict[Hashable, Any] = {}
        for change in changes:
            self.apply(change)

    @property
    def now(self) -> float | None:
        return self._now

    @now.setter
    def now(self, now: float | None) -> None:
        self._now = now
        self._memo.clear()

    def apply(self, change: Change) -> Effect | None:
        """Move past `change`. None means that it bears on no answer."""
        essence = None if change.op == "deleted" or change.kind not in KINDS else _essence(change)
        former, old, held = self._known.get(change.uid, (None, None, None))
        if essence == former:
            return None
        new = None if essence is None else change
        holds = _holder(new) if new and change.kind == "Workload" else None
        if new:
            self._known[change.uid] = essence, new, holds
        else:
            del self._known[change.uid]
        self._memo.clear()
        if change.kind == "Workload":
            return self._move(old, new, held, holds)
        if change.kind in ("Pod", FOREIGN_POD):
            _replace(self._pods, lambda pod: pod.object["spec"]["nodeName"], old, new)
            return Effect() if self.all("Topology") else None
        self._lasting.clear()
        named = self._named[change.kind, change.namespace]
        if new:
            named[change.name] = new
        elif named.get(change.name) is old:
            del named[change.name]
        if not named:
            del self._named[change.kind, change.namespace]
        if change.kind == "ClusterQueue":
            self._tidy(change.name)
        return Effect()

    def get(self, kind: str, name: str, namespace: str = "") -> Change | None:
        return self._named.get((kind, namespace), {}).get(name)

    def all(self, kind: str, namespace: str = "") -> Collection[Change]:
        return self._named.get((kind, namespace), {}).values()

    def workload(self, uid: str) -> Change | None:
        """The version of a Workload since which nothing that matters has changed."""
        return self._known[uid][1] if uid in self._known else None

    def holder(self, wl: Change) -> Holder | None:
        return self._known[wl.uid][2] if wl.uid in self._known else None

    def destination(self, wl: Change) -> str:
        """The ClusterQueue that the Workload's LocalQueue names, or the empty string."""
        local = self.get("LocalQueue", _local_queue(wl)[1], wl.namespace)
        return str(dig(local and local.object, "spec", "clusterQueue", default=""))

    def pending(self, queue: str | None = None) -> Iterator[Change]:
        """The Workloads with no reservation that wait for a ClusterQueue, or all of them."""
        for local in self._pending if queue is None else self.lasting("feeders", self._feeders).get(queue, ()):
            yield from self._pending.get(local, {}).values()

    def pods_on(self, node: str) -> Collection[Change]:
        """The pods that use a node outside any topology assignment, each as it was when it began to."""
        return self._pods.get(node, {}).values()

    def placed_in(self, domain: Domain) -> Iterator[tuple[Holder, Placement]]:
        for holder in self.placed.get(domain.levels, {}).get(domain.values, ()):
            self.work += 1
            yield from ((holder, each) for each in holder.placements if each.domain == domain)

    def cohorts_above(self, queue: str) -> list[str]:
        """From its own cohort to the root. In a cycle, the last name is there twice."""
        path: list[str] = []
        name = parent(self.get("ClusterQueue", queue))
        while name and len(set(path)) == len(path):
            path.append(name)
            name = parent(self.get("Cohort", name))
        return path

    def relatives(self, queue: str) -> tuple[str, ...]:
        """The ClusterQueues of its cohort tree, itself included."""
        return self.lasting("trees", self._trees).get(queue, (queue,))

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gave, if nothing has changed since."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast("T", self._memo[key])

    def lasting(self, key: Hashable, compute: Callable[[], T]) -> T:
        """As `memo`, for what depends on no Workload and no pod."""
        if key not in self._lasting:
            self._lasting[key] = compute()
        return cast("T", self._lasting[key])

    def _feeders(self) -> dict[str, list[tuple[str, str]]]:
        feeders = defaultdict(list)
        for (kind, namespace), named in self._named.items():
            for name, local in named.items() if kind == "LocalQueue" else ():
                feeders[dig(local.object, "spec", "clusterQueue")].append((namespace, name))
        return feeders

    def _trees(self) -> dict[str, tuple[str, ...]]:
        trees = defaultdict(list)
        for queue in self.all("ClusterQueue"):
            if path := self.cohorts_above(queue.name):
                trees[path[-1]].append(queue.name)
        return {name: tree for tree in map(tuple, trees.values()) for name in tree}

    def _move(self, old: Change | None, new: Change | None, held: Holder | None, holds: Holder | None) -> Effect:
        _replace(self._pending, _local_queue, *(each if each and _waits(each) else None for each in (old, new)))
        if held:
            for index in (self.holders, self.leaving, self.unadmitted):
                index[held.queue].pop(held.wl.uid, None)
            for pool, amount in held.usage.items():
                self.used[held.queue][pool] -= amount
            for each in held.placements:
                self.placed[each.domain.levels][each.domain.values].discard(held)
        if holds:
            self.holders[holds.queue][holds.wl.uid] = holds
            if holds.leaving:
                self.leaving[holds.queue][holds.wl.uid] = holds
            elif not workload.admitted(holds.wl.object):
                self.unadmitted[holds.queue][holds.wl.uid] = holds
            for pool, amount in holds.usage.items():
                self.used[holds.queue][pool] += amount
            for each in holds.placements:
                self.placed.setdefault(each.domain.levels, {}).setdefault(each.domain.values, set()).add(holds)
        if held:
            self._tidy(held.queue)
        versions = ((old, held), (new, holds))
        return Effect(frozenset(has.queue if has else self.destination(wl) for wl, has in versions if wl), held, holds)

    def _tidy(self, queue: str) -> None:
        """Forget a queue that has gone, once nothing holds quota in it."""
        if not self.get("ClusterQueue", queue) and not self.holders[queue]:
            for index in (self.holders, self.leaving, self.unadmitted, self.used):
                index.pop(queue, None)


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def node_essence(node: Obj) -> object:
    """All of a Node that bears on placement. Its heartbeats do not."""
    return dig(node, "metadata", "labels"), node.get("spec"), dig(node, "status", "allocatable"), is_true(node, "Ready")


def _replace(
    index: dict[T, dict[str, Change]], key: Callable[[Change], T], old: Change | None, new: Change | None
) -> None:
    if old:
        del index[key(old)][old.uid]
        if not index[key(old)]:
            del index[key(old)]
    if new:
        index[key(new)][new.uid] = new


def _local_queue(wl: Change) -> tuple[str, str]:
    return wl.namespace, dig(wl.object, "spec", "queueName", default="")


def _waits(wl: Change) -> bool:
    return not (workload.reserved(wl.object) or workload.finished(wl.object))


@once_per_change
def _holder(wl: Change) -> Holder | None:
    obj = wl.object
    if not workload.reserved(obj) or workload.finished(obj):
        return None
    usage = {pool: amount for pool, amount in workload.usage(obj).items() if amount > 0}
    leaving = workload.evicted(obj) or not workload.active(obj)
    return Holder(wl, workload.reserving_queue(obj), usage, placements(obj), leaving)


@once_per_change
def _essence(change: Change) -> object:
    """What the model reads of an object; None for one that it has no use for."""
    obj, metadata = change.object, change.object["metadata"]
    spec, status = obj.get("spec") or {}, obj.get("status") or {}
    if change.kind == "Node":
        return node_essence(obj)
    if change.kind in ("Pod", FOREIGN_POD):
        if not spec.get("nodeName") or status.get("phase") in ("Succeeded", "Failed"):
            return None
        placed = any(key.startswith(_PLACED_BY_KUEUE) for key in metadata.get("annotations") or ())
        return None if placed else (spec, terminating(change))
    common = spec, metadata.get("labels"), terminating(change)
    if change.kind != "Workload":
        return *common, is_true(obj, "Active")
    return (
        *common,
        metadata.get("annotations"),
        [status.get(field) for field in ("admission", "reclaimablePods", "requeueState", "unhealthyNodes")],
        [(each["name"], each["state"]) for each in status.get("admissionChecks") or ()],
        {each["type"] for each in status.get("conditions") or () if each["status"] == "True"},
        dig(condition(obj, "Requeued"), "reason"),
        dig(condition(obj, "QuotaReserved"), "reason") == "OnHold",
    )
