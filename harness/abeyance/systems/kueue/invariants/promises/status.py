"""A queue's status is the sum of its Workloads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

from abeyance.history import Change, Header, Line, Obj, Violation, World, condition, dig
from abeyance.judge.quantity import format_quantity, parse_quantity
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import mark, terminating
from abeyance.systems.kueue.invariants.load import Load, holds, waits
from abeyance.systems.kueue.invariants.promises.promise import Debtor
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import cluster_queue_of, stop_policy

#: A cluster, a LocalQueue's namespace and name, and the ClusterQueue in which quota is held. Each may be empty.
_Account = tuple[str, str, str, str]


class QueueStatusEqualsWorkloads(Debtor):
    """A ClusterQueue's or LocalQueue's counts, reservation, usage and borrowing are those of its Workloads."""

    id = "queue-status-equals-workloads"
    claim = "at rest, the counts and usage in a queue's status are those of its Workloads"
    source = f"{DOCS}/reference/kueue.v1beta2/#kueue-x-k8s-io-v1beta2-ClusterQueueStatus"
    exceptions = (
        "A Workload that backs off, is gated, has device claims or is in a stopped LocalQueue may count as pending or "
        "not. A LocalQueue may leave out the one that the scheduler is trying."
    )
    component = "kueue"
    watches = frozenset({"Workload", "ClusterQueue", "LocalQueue"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._loads: dict[_Account, Load] = defaultdict(Load)
        #: Workloads that may lawfully be counted or not.
        self._unsure: Counter[_Account] = Counter()
        #: The LocalQueues of each ClusterQueue.
        self._feeders: dict[tuple[str, str], dict[str, Change]] = defaultdict(dict)
        #: Those that were deleted, each with how many Workloads then waited in it.
        self._deleted: dict[tuple[str, str], list[tuple[Change, int]]] = defaultdict(list)

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        for queue in {each.uid: each for each in self._touched(change, before) if each}.values():
            self.weigh(queue)
        return ()

    def _touched(self, change: Change, before: Change | None) -> Iterator[Change | None]:
        cluster = change.cluster
        if change.kind == "ClusterQueue":
            yield change
            if change.op != "changed" or not before or before.object["spec"] != change.object["spec"]:
                yield from self._feeders.get((cluster, change.name), {}).values()
        elif change.kind == "LocalQueue":
            feeders = self._feeders[cluster, cluster_queue_of(change)]
            feeders[change.uid] = change
            if change.op == "deleted":
                del feeders[change.uid]
                if not feeders:
                    del self._feeders[cluster, cluster_queue_of(change)]
                if waiting := self._load((cluster, change.namespace, change.name, "")).pending:
                    self._deleted[cluster, cluster_queue_of(change)].append((change, waiting))
            yield from (change, self.world.get(cluster, "ClusterQueue", cluster_queue_of(change)))
        else:
            for wl, times in ((before, -1), (None if change.op == "deleted" else change, 1)):
                if wl:
                    yield from self._book(wl, times)

    def _book(self, wl: Change, times: int) -> Iterator[Change | None]:
        name = dig(wl.object, "spec", "queueName", default="")
        holder = workload.reserving_queue(wl.object) if holds(wl.object) else ""
        for account in [(wl.cluster, wl.namespace, name, holder), *([(wl.cluster, "", "", holder)] if holder else [])]:
            self._loads[account].add(wl.object, times)
            self._unsure[account] += times * _unsure(wl)
            if self._loads[account].empty:
                del self._loads[account], self._unsure[account]
        local = self.world.get(wl.cluster, "LocalQueue", name, wl.namespace)
        yield from (local, self.world.get(wl.cluster, "ClusterQueue", holder or cluster_queue_of(local)))

    def owed(self, queue: Change) -> Violation | None:
        status, cluster = dig(queue.object, "status", default={}), queue.cluster
        if "pendingWorkloads" not in status:
            return None
        if queue.kind == "ClusterQueue":
            behind: Change | None = queue
            feeders = list(self._feeders.get((cluster, queue.name), {}).values())
            account = cluster, "", "", queue.name
        else:
            behind = self.world.get(cluster, "ClusterQueue", cluster_queue_of(queue))
            feeders, account = [queue], (cluster, queue.namespace, queue.name, cluster_queue_of(queue))
        least, most = self._pending(feeders)
        load = self._load(account)
        if most or load.reserving:
            self.count(queue)
        wrong = []
        # A ClusterQueue counts the Workload that the scheduler is trying at that moment, and a LocalQueue does not.
        if queue.kind == "LocalQueue" and status["pendingWorkloads"] == least - 1:
            self.leave(queue, "a LocalQueue that counts one pending Workload too few, as it may while that is tried")
        elif not least <= status["pendingWorkloads"] <= most:
            wrong.append(("pendingWorkloads", str(status["pendingWorkloads"]), str(most)))
        if self._unsure[account]:
            self.leave(queue, "a queue's usage while a deactivated Workload has yet to release its quota")
        elif behind:
            wrong += _differences(queue, behind, load)
        if not wrong:
            return None
        right = ", ".join(f"{field}={value}" for field, _, value in wrong)
        said = ", ".join(f"{field}={value}" for field, value, _ in wrong)
        going = ", terminating" if terminating(queue) else ""
        causes = self._still_counted(queue, status["pendingWorkloads"] - most) if len(wrong) == 1 else []
        return self.violation(
            f"{named(queue)} has Workloads that make {right}, yet:", queue.line(f"says {said}{going}"), *causes
        )

    def _load(self, account: _Account) -> Load:
        return self._loads.get(account) or Load()

    def _still_counted(self, queue: Change, excess: int) -> list[Line]:
        """The deleted LocalQueues whose Workloads would explain a ClusterQueue's count."""
        deleted = self._deleted.get((queue.cluster, queue.name), []) if queue.kind == "ClusterQueue" else []
        if not 0 < excess <= sum(waiting for _, waiting in deleted):
            return []
        return [local.line("deleted while Workloads waited in it") for local, _ in deleted]

    def _pending(self, feeders: list[Change]) -> tuple[int, int]:
        least = most = 0
        for each in feeders:
            account = each.cluster, each.namespace, each.name, ""
            pending = self._load(account).pending
            most += pending
            if not stop_policy(each):
                least += pending - self._unsure[account]
        return least, most


def _unsure(wl: Change) -> bool:
    obj = wl.object
    if holds(obj):
        return not workload.active(obj)
    return waits(obj) and bool(
        terminating(wl)
        or dig(obj, "status", "requeueState", "requeueAt")
        or dig(condition(obj, "Requeued"), "status") == "False"
        or dig(condition(obj, "QuotaReserved"), "reason") == "OnHold"
        or dig(condition(obj, "WaitingForReplacementPods"), "status") == "True"
        or mark(wl, "kueue.x-k8s.io/admission-gated-by")
        or any(dig(each, "template", "spec", "resourceClaims") for each in obj["spec"]["podSets"])
    )


def _differences(queue: Change, behind: Change, load: Load) -> Iterator[tuple[str, str, str]]:
    """Each field that is wrong, with what it says and what is so."""
    status = queue.object["status"]
    for field, count in (("reservingWorkloads", load.reserving), ("admittedWorkloads", load.admitted)):
        if status.get(field, 0) != count:
            yield field, str(status.get(field, 0)), str(count)
    for field, sums in (("flavorsReservation", load.reservation), ("flavorsUsage", load.usage)):
        said = _by_pool(status.get(field) or ())
        for group in dig(behind.object, "spec", "resourceGroups", default=()):
            for pool, quota in _by_pool(group["flavors"]).items():
                right = {"total": sums[pool]}
                if queue is behind and parent(queue):
                    right["borrowed"] = max(Fraction(0), sums[pool] - parse_quantity(quota["nominalQuota"]))
                for part, amount in right.items():
                    if (given := parse_quantity(dig(said.get(pool), part, default=0))) != amount:
                        yield f"{field}[{', '.join(pool)}].{part}", format_quantity(given), format_quantity(amount)


def _by_pool(flavors: Iterable[Obj]) -> dict[tuple[str, str], Obj]:
    return {(flavor["name"], each["name"]): each for flavor in flavors for each in flavor.get("resources") or ()}
