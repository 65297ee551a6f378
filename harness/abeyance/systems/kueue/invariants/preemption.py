"""A Workload is preempted only by one that the policy entitles to it."""

import itertools
from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, condition, dig, is_true
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.invariants.order import boosted, queued_at
from abeyance.systems.kueue.invariants.quotas import Ledger, Limits, parent, quota
from abeyance.systems.kueue.kinds import workload


class PreemptionFollowsPolicy(Checker):
    """A victim satisfies `withinClusterQueue`, or `reclaimWithinCohort` and `borrowWithinCohort`. A victim in
    another queue is borrowing. Fair-sharing preemption needs fair sharing on.
    """

    id = "preemption-follows-policy"
    claim = "a Workload is preempted only as the preemptor's ClusterQueue allows"
    source = f"{DOCS}/concepts/preemption/"
    exceptions = "A deleted preemptor; boosted priorities. Shares, and the choice among lawful victims, are not judged."
    watches = remembers = frozenset({"Workload", "ClusterQueue", "LocalQueue"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._ledger = Ledger(world, self.clock)
        self._uids: set[str] = set()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind != "Workload":
            return
        self._ledger.record(change, before)
        self._uids.add(change.uid)
        if newly_reserved(change, before) and self._borrowing(change):
            self.suspicions.close((change.cluster, workload.reserving_queue(change.object)))
        if change.op == "changed" and before and _preempted(change.object) and not _preempted(before.object):
            yield from self._judge(change, before)

    def _judge(self, victim: Change, before: Change) -> Iterator[Violation]:
        notice = condition(victim.object, "Preempted") or {}
        uid = workload.preemptor_uid(victim.object)
        if not uid or uid not in self._uids:
            said = notice.get("message", "")
            self.doubts.append(f"{named(victim)} was preempted, but its message names no recorded Workload: {said!r}")
            return
        preemptor = self.world.by_uid(victim.cluster, uid)
        homes = self.cluster_queues(before)
        if not preemptor or not homes or boosted(preemptor) or boosted(victim):
            return
        preemptors = self.seen["Workload"].like(preemptor)
        queues = [queue for each in preemptors for queue in self._destinations(each)]
        if not queues:
            return
        self.count(victim)
        reason = notice.get("reason", "")
        cases = itertools.product(queues, homes, preemptors, self.seen["Workload"].like(victim))
        objections = (self._objection(reason, *case) for case in cases)
        evidence = (
            preemptor.line(f"waits in {queues[0].name} with priority {workload.priority(preemptor.object)}"),
            victim.line(f"preempted ({reason}) in {homes[0].name} with priority {workload.priority(victim.object)}"),
        )
        if (objection := next(objections)) and all(objections):
            if self.first(victim):
                yield self.violation(f"{named(victim)} was preempted, yet {objection}:", *evidence)
        elif all(each.name != homes[0].name for each in queues) and not self._borrowing(before) and self.first(victim):
            violation = self.violation(f"{named(victim)} was preempted, yet its queue was not borrowing:", *evidence)
            if self._has_waiting(victim.cluster, homes[0].name):
                # The scheduler counts a reservation before it has written it.
                self.suspicions.add((victim.cluster, homes[0].name), violation)
            else:
                yield violation

    def _destinations(self, wl: Change) -> list[Change]:
        name = dig(wl.object, "spec", "queueName", default="")
        local = self.seen["LocalQueue"].of(wl.cluster, name, wl.namespace)
        names = dict.fromkeys(dig(each.object, "spec", "clusterQueue") for each in local)
        return [queue for name in names for queue in self.seen["ClusterQueue"].of(wl.cluster, name, born=self.born(wl))]

    def _has_waiting(self, cluster: str, queue: str) -> bool:
        waiting = (each for each in self.world.all(cluster, "Workload") if not workload.reserved(each.object))
        return any(each.name == queue for wl in waiting for each in self._destinations(wl))

    def _borrowing(self, wl: Change) -> bool:
        """Whether Kueue may believe the Workload's queue to be over its nominal quota in something that it uses."""
        return any(
            self._ledger.lately_used(wl.cluster, queue.name, pool) > (quota(queue, pool) or Limits()).nominal
            for queue in self.cluster_queues(wl)
            for pool in workload.usage(wl.object)
        )

    def _objection(self, reason: str, queue: Change, home: Change, preemptor: Change, victim: Change) -> str:
        policies = dig(queue.object, "spec", "preemption", default={})
        field = "withinClusterQueue" if queue.name == home.name else "reclaimWithinCohort"
        policy = policies.get(field, "Never")
        if not _entitled(policy, preemptor, victim):
            return f"{queue.name} has {field}={policy}"
        if queue.name == home.name:
            return ""
        if not parent(queue) or not parent(home):
            return f"{queue.name} and {home.name} share no cohort"
        config = self.config(queue.cluster)
        if reason == "InCohortFairSharing" and config and config.get("fairSharing") is None:
            return "fair sharing is off"
        if reason == "InCohortReclaimWhileBorrowing":
            policy = dig(policies, "borrowWithinCohort", "policy", default="Never")
            threshold = dig(policies, "borrowWithinCohort", "maxPriorityThreshold")
            if not _entitled(policy, preemptor, victim):
                return f"{queue.name} has borrowWithinCohort={policy}"
            if threshold is not None and workload.priority(victim.object) > threshold:
                return f"{queue.name} has maxPriorityThreshold={threshold}"
        return ""


def _preempted(wl: Obj) -> bool:
    marked = is_true(wl, "Preempted") or dig(condition(wl, "Evicted"), "reason") == "Preempted"
    return marked and workload.evicted(wl)


def _entitled(policy: str, preemptor: Change, victim: Change) -> bool:
    lead = workload.priority(preemptor.object) - workload.priority(victim.object)
    if policy == "LowerOrNewerEqualPriority" and lead == 0:
        return bool(preemptor.object["metadata"]["creationTimestamp"] < queued_at(victim))
    return policy == "Any" or (policy != "Never" and lead > 0)
