"""StrictFIFO: nothing overtakes a Workload that waits ahead of it.

Kueue reads all Workloads from one watch, so when it knows of one it knows of every earlier change to the others. But
it writes reservations concurrently, so the one ahead may land second: an overtaking is only a suspicion at first.
"""

from collections.abc import Iterator
from typing import NamedTuple

from abeyance.history import Change, Header, Violation, World, condition, dig, is_true
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import mark, terminating
from abeyance.systems.kueue.kinds import workload


def boosted(wl: Change) -> bool:
    return bool(mark(wl, "kueue.x-k8s.io/priority-boost"))


def queued_at(wl: Change) -> str:
    """The latest time by which Kueue may order the Workload. Some evictions send it to the back."""
    evicted = condition(wl.object, "Evicted") or {}
    demoted = evicted.get("reason") in ("PodsReadyTimeout", "AdmissionCheck")
    demoted |= dig(condition(wl.object, "Preempted"), "reason") == "InCohortReclaimWhileBorrowing"
    created: str = wl.object["metadata"]["creationTimestamp"]
    return max(created, evicted.get("lastTransitionTime", "")) if demoted and workload.evicted(wl.object) else created


class _Place(NamedTuple):
    """Where a Workload waits, and since which change."""

    queue: tuple[str, str, str]
    rank: tuple[int, str]
    since: Change
    when: float


class StrictFifoOrder(Checker):
    """Nothing overtakes a waiting Workload of higher priority, or an older one of the same priority."""

    id = "strict-fifo-order"
    claim = "a StrictFIFO ClusterQueue reserves quota in order of priority, then of creation"
    source = f"{DOCS}/concepts/cluster_queue/#queueing-strategy"
    exceptions = (
        "Ties within a second; a head that is inactive, gated, backing off or in another namespace under a selector; "
        "a head whose reservation lands within the grace; admission fair sharing; during a fault or hold and for one "
        "grace after."
    )
    watches = remembers = frozenset({"Workload", "ClusterQueue", "LocalQueue"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._places: dict[tuple[str, str], _Place] = {}
        self._waiting: dict[tuple[str, str, str], dict[str, _Place]] = {}
        #: By cluster and ClusterQueue, the active LocalQueues that feed it, each with when it began to.
        self._feeders: dict[tuple[str, str], dict[tuple[str, str, str], tuple[int, float]]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "LocalQueue":
            self._track_feeder(change)
        if change.kind != "Workload":
            return
        key = change.cluster, change.uid
        old, new = self._places.get(key), self._place(change)
        if old and new and old[:2] == new[:2]:
            # The scheduler turns a Workload down before it moves on, so a later refusal shows that none was in flight.
            if before and _refusal(change) != _refusal(before) and (violation := self.suspicions.close(key)):
                yield violation
            return
        if self.suspicions.close(key):
            self.unmark(change)
        if old:
            del self._places[key], self._waiting[old.queue][change.uid]
            if not self._waiting[old.queue]:
                del self._waiting[old.queue]
        if new:
            self._places[key] = self._waiting.setdefault(new.queue, {})[change.uid] = new
        if old and newly_reserved(change, before):
            self._judge(change, old)

    def _judge(self, wl: Change, place: _Place) -> None:
        queues = self.cluster_queues(wl)
        # A refused write or a restart reorders the queue; so may the Workload's own former priority or queue.
        if not queues or not all(map(_strict, queues)) or not self.clock.calm:
            return
        if len({(workload.priority(each.object), _queue(each)) for each in self.seen["Workload"].like(wl)}) > 1:
            return
        self.count(wl)
        rank = place.rank[0], wl.object["metadata"]["creationTimestamp"]
        ahead = [
            other
            for feeder in self._known_feeders(queues, place)
            for other in self._waiting.get(feeder, {}).values()
            if other.rank < rank and self._known(other.since.rv, other.when, place)
        ]
        head = min(ahead, key=lambda each: each.rank, default=None)
        if head and self.first(head.since):
            violation = self.violation(
                f"{named(queues[0])} is StrictFIFO, yet {wl.subject} overtook {head.since.subject}:",
                head.since.line(f"waits with priority {-head.rank[0]}, queued {head.rank[1]}"),
                wl.line(f"reserved quota with priority {-rank[0]}, queued {rank[1]}"),
            )
            self.suspicions.add((wl.cluster, head.since.uid), violation)

    def _known(self, rv: int, when: float, place: _Place) -> bool:
        return (rv < place.since.rv and place.since.op != "found") or self.clock.past(when)

    def _known_feeders(self, queues: list[Change], place: _Place) -> set[tuple[str, str, str]]:
        # Another namespace may be one that the queue does not select, and its Workloads block nothing.
        everywhere = not any(dig(each.object, "spec", "namespaceSelector") for each in queues)
        return {place.queue} | {
            feeder
            for feeder, (rv, when) in self._feeders.get((queues[0].cluster, queues[0].name), {}).items()
            if (everywhere or feeder[1] == place.queue[1]) and self._known(rv, when, place)
        }

    def _track_feeder(self, queue: Change) -> None:
        key = queue.cluster, queue.object["spec"].get("clusterQueue", "")
        feeders, name = self._feeders.setdefault(key, {}), (queue.cluster, queue.namespace, queue.name)
        running = dig(queue.object, "spec", "stopPolicy", default="None") == "None" and not terminating(queue)
        if running and is_true(queue.object, "Active"):
            feeders.setdefault(name, (queue.rv, self.clock.now))
        else:
            feeders.pop(name, None)
        if not feeders:
            del self._feeders[key]

    def _place(self, wl: Change) -> _Place | None:
        if not _contends(wl) or workload.mirrors_variant(wl.object):
            return None
        rank = -workload.priority(wl.object), queued_at(wl)
        return _Place((wl.cluster, wl.namespace, _queue(wl)), rank, wl, self.clock.now)


def _queue(wl: Change) -> str:
    return str(dig(wl.object, "spec", "queueName", default=""))


def _refusal(wl: Change) -> object:
    return dig(condition(wl.object, "QuotaReserved"), "message")


def _strict(queue: Change) -> bool:
    spec = queue.object["spec"]
    by_usage = dig(spec, "admissionScope", "admissionMode") == "UsageBasedAdmissionFairSharing"
    return spec.get("queueingStrategy") == "StrictFIFO" and not by_usage


def _contends(wl: Change) -> bool:
    """Whether the Workload is certainly in line, at the rank that its fields give."""
    obj = wl.object
    return workload.active(obj) and not (
        terminating(wl)
        or workload.reserved(obj)
        or workload.finished(obj)
        or boosted(wl)
        or mark(wl, "kueue.x-k8s.io/admission-gated-by")
        or dig(obj, "spec", "preemptionGates")
        or dig(obj, "status", "requeueState", "requeueAt")
        or dig(condition(obj, "Requeued"), "status") == "False"
        or dig(condition(obj, "QuotaReserved"), "reason") == "OnHold"
        or is_true(obj, "WaitingForReplacementPods")
        or any(each["state"] in ("Retry", "Rejected") for each in dig(obj, "status", "admissionChecks", default=()))
        or any(dig(each, "template", "spec", "resourceClaims") for each in dig(obj, "spec", "podSets", default=()))
    )
