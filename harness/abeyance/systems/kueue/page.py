"""Use against quota over time, and who waited. Use is counted as the quota invariants count it."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from abeyance.history import Change, Obj, Record, World, condition, dig
from abeyance.judge.grace import Clock
from abeyance.systems.kueue.invariants.quotas import Ledger, Limits, Pool, parent
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import cluster_queue_of, written_quotas

#: A cluster, a kind (ClusterQueue or Cohort) and a name.
_Node = tuple[str, str, str]


def queue_view(records: Sequence[Record]) -> list[dict[str, Any]]:
    """Each cohort and ClusterQueue, with `steps` of [event, used, quota] for each of its pools, and its `waits`.

    Workloads that reached no ClusterQueue wait in one with no name.
    """
    world = World()
    clock = Clock(world)
    use, waits = _Use(Ledger(world, clock)), _Waits(world)
    for at, change in enumerate(records):
        if isinstance(change, Change):
            clock.advance(change.t)
            before = world.apply(change)
            if change.kind == "Workload":
                use.follow_workload(at, change, before)
                waits.follow(at, change)
            elif change.kind in ("ClusterQueue", "Cohort"):
                use.follow_quota(at, change, before)
    waits.finish()
    return [
        dict(zip(("cluster", "kind", "name"), node, strict=True))
        | {
            "cohort": use.parents.get(node, ""),
            "pools": [
                {"flavor": pool[0], "resource": pool[1], "steps": steps} for pool, steps in use.steps[node].items()
            ],
            "waits": waits.by_queue[node],
        }
        for node in sorted({*use.steps, *waits.by_queue}, key=lambda node: (node[0], node[1] != "Cohort", node[2]))
    ]


class _Use:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._nominal: dict[_Node, dict[Pool, Fraction]] = {}
        self._members: dict[_Node, set[_Node]] = defaultdict(set)
        self.parents: dict[_Node, str] = {}
        self.steps: dict[_Node, dict[Pool, list[tuple[int, float, float]]]] = defaultdict(dict)

    def follow_workload(self, at: int, wl: Change, before: Change | None) -> None:
        held = self._ledger.held(wl)
        self._ledger.record(wl, before)
        if held != self._ledger.held(wl):
            for name in {workload.reserving_queue(each.object) for each in (wl, before) if each} - {""}:
                self._measure(at, self._lineage((wl.cluster, "ClusterQueue", name)))

    def follow_quota(self, at: int, holder: Change, before: Change | None) -> None:
        gone = holder.op == "deleted"
        if before and not gone and before.object.get("spec") == holder.object.get("spec"):
            return
        node = holder.cluster, holder.kind, holder.name
        former = self._lineage(node)
        self._members[holder.cluster, "Cohort", self.parents.get(node, "")].discard(node)
        written = () if gone else written_quotas(holder.object)
        self._nominal[node] = {pool: Limits.of(each).nominal for pool, each in written}
        self.parents[node] = "" if gone else parent(holder)
        self._members[holder.cluster, "Cohort", self.parents[node]].add(node)
        self._measure(at, former + self._lineage(node))

    def _lineage(self, node: _Node) -> list[_Node]:
        """It, and the cohorts above it. Nothing stops a user from making a cycle of those."""
        line = [node]
        while (name := self.parents.get(line[-1])) and (above := (node[0], "Cohort", name)) not in line:
            line.append(above)
        return line

    def _family(self, node: _Node) -> set[_Node]:
        """It, and all below it."""
        family, fresh = {node}, {node}
        while fresh := {member for each in fresh for member in self._members[each]} - family:
            family |= fresh
        return family

    def _measure(self, at: int, nodes: list[_Node]) -> None:
        for node in nodes:
            family = self._family(node)
            queues = [name for _, kind, name in family if kind == "ClusterQueue"]
            quotas = [self._nominal.get(each, {}) for each in family]
            for pool in sorted({*self.steps[node], *(pool for each in quotas for pool in each)}):
                used = sum(filter(None, (self._ledger.used(node[0], name, pool) for name in queues)))
                amounts = float(used), float(sum(each.get(pool, 0) for each in quotas))
                steps = self.steps[node].setdefault(pool, [])
                if not steps or steps[-1][1:] != amounts:
                    steps.append((at, *amounts))


class _Waits:
    """A Workload waits while it is active and unfinished, and has no quota."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._open: dict[tuple[str, str], tuple[dict[str, Any], Change]] = {}
        self.by_queue: dict[_Node, list[dict[str, Any]]] = defaultdict(list)

    def follow(self, at: int, wl: Change) -> None:
        key, ending = (wl.cluster, wl.uid), _ending(wl)
        if not ending:
            wait = self._open[key][0] if key in self._open else {"from": at, "to": None, "ending": "still waiting"}
            wait["why"] = dig(condition(wl.object, "QuotaReserved"), "message", default="")
            self._open[key] = wait, wl
        elif key in self._open:
            self._file(self._open.pop(key)[0] | {"to": at, "ending": ending}, wl)

    def finish(self) -> None:
        for wait, wl in self._open.values():
            self._file(wait, wl)

    def _file(self, wait: dict[str, Any], wl: Change) -> None:
        local = self._world.get(wl.cluster, "LocalQueue", dig(wl.object, "spec", "queueName", default=""), wl.namespace)
        queue = workload.reserving_queue(wl.object) or cluster_queue_of(local)
        self.by_queue[wl.cluster, "ClusterQueue", queue].append(wait)


def _ending(wl: Change) -> str:
    """Why it is not waiting, or the empty string."""
    if wl.op == "deleted":
        return "deleted"
    if workload.finished(wl.object):
        return "finished"
    if not workload.active(wl.object):
        return "deactivated"
    return "got quota" if workload.reserved(wl.object) else ""


def workload_state(wl: Obj) -> str:
    if workload.finished(wl):
        return "finished"
    if not (workload.reserved(wl) and workload.active(wl)) or workload.evicted(wl):
        return "held"
    return "running" if workload.admitted(wl) else "starting"
