"""The part of the oracle that counts what has happened in each queue since the queue was made."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from abeyance.errors import Inconclusive
from abeyance.history import Change, World, condition, dig, is_true
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import cluster_queue_of
from abeyance.systems.views.invariants.facts import Between, Fact, Subject, Truth

#: By how much a wait may exceed its timestamps: they drop fractions, and Kueue reads its clock after its write.
_WAIT_SLACK = 5.0
#: By condition: the field that counts it, and the one that sums the waits for it.
_COUNTED = {
    "QuotaReserved": ("reservations", "wait for quota"),
    "Admitted": ("admissions", "wait for admission"),
    "Finished": ("finishes", ""),
    "Evicted": ("evictions", ""),
}


class Tally:
    def __init__(self, world: World) -> None:
        self._world = world
        self._counts: Counter[Fact] = Counter()
        self._waits: dict[Fact, list[float]] = {}

    def step(self, change: Change, before: Change | None) -> None:
        if change.op == "deleted":
            gone = Subject(change.kind, change.name, change.namespace)
            self._counts = Counter({fact: count for fact, count in self._counts.items() if fact.subject != gone})
            self._waits = {fact: waits for fact, waits in self._waits.items() if fact.subject != gone}
        elif change.kind == "Workload" and change.op != "found":
            for type_ in (*_COUNTED, "Preempted"):
                if is_true(change.object, type_) and not is_true(before.object if before else None, type_):
                    self._preempted(change) if type_ == "Preempted" else self._count(change, type_)

    def facts(self) -> Truth:
        facts: Truth = dict(self._counts.items())
        for fact, waits in self._waits.items():
            facts[fact._replace(of="count")] = len(waits)
            facts[fact._replace(of="sum")] = Between(sum(waits), sum(waits) + _WAIT_SLACK * len(waits))
        return facts

    def _count(self, change: Change, type_: str) -> None:
        obj, (counter, timer) = change.object, _COUNTED[type_]
        reason = dig(condition(obj, type_), "reason", default="") if type_ == "Evicted" else ""
        for subject in self._holders(change):
            self._counts[Fact(subject, counter, reason)] += 1
            if timer:
                queued = dig(condition(obj, "Requeued"), "lastTransitionTime") or obj["metadata"]["creationTimestamp"]
                ended = dig(condition(obj, type_), "lastTransitionTime", default=queued)
                waited = datetime.fromisoformat(ended) - datetime.fromisoformat(queued)
                self._waits.setdefault(Fact(subject, timer), []).append(waited.total_seconds())

    def _preempted(self, victim: Change) -> None:
        """It counts for the queue of the Workload that took the quota, which only the message names."""
        found = condition(victim.object, "Preempted")
        if not (uid := workload.preemptor_uid(victim.object)):
            raise Inconclusive(f"preemptions cannot be counted: the message of {victim.subject} names no preemptor")
        taker = self._world.by_uid(victim.cluster, uid)
        for subject in self._holders(taker) if taker else ():
            self._counts[Fact(subject, "preemptions", dig(found, "reason"))] += 1

    def _holders(self, change: Change) -> Iterator[Subject]:
        """Its LocalQueue, its ClusterQueue and the cohorts above that, as far as they exist."""
        world, cluster = self._world, change.cluster
        local = world.get(cluster, "LocalQueue", dig(change.object, "spec", "queueName", default=""), change.namespace)
        if local:
            yield Subject(local.kind, local.name, local.namespace)
        name = workload.reserving_queue(change.object) or cluster_queue_of(local)
        holder, seen = world.get(cluster, "ClusterQueue", name), set()
        while holder and holder.uid not in seen:
            seen.add(holder.uid)
            yield Subject(holder.kind, holder.name)
            holder = world.get(cluster, "Cohort", parent(holder))
