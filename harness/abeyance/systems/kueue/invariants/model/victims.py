"""Whom a ClusterQueue's policies let a Workload preempt, and what that would free."""

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, Obj, dig
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import Freed, Tree
from abeyance.systems.kueue.invariants.model.state import Holder, State
from abeyance.systems.kueue.invariants.order import boosted, queued_at
from abeyance.systems.kueue.invariants.quotas import Pool
from abeyance.systems.kueue.kinds import workload


class Candidates(NamedTuple):
    """Those that are surely candidates, in the preemptor's queue and in others; and all that may be."""

    own: frozenset[Holder]
    foreign: frozenset[Holder]
    possible: frozenset[Holder]


def policy(tree: Tree, field: str) -> str:
    queue = tree.state.get("ClusterQueue", tree.queue)
    return str(dig(queue and queue.object, "spec", "preemption", field, default="Never"))


def preempts(tree: Tree) -> bool:
    return policy(tree, "withinClusterQueue") != "Never" or policy(tree, "reclaimWithinCohort") != "Never"


def fair_sharing(state: State) -> bool:
    return state.config.get("fairSharing") is not None


def while_borrowing(tree: Tree) -> Obj | None:
    """The queue's `borrowWithinCohort`, if it is in force."""
    queue = tree.state.get("ClusterQueue", tree.queue)
    rule: Obj = dig(queue and queue.object, "spec", "preemption", "borrowWithinCohort", default={})
    return rule if rule.get("policy") == "LowerPriority" and not fair_sharing(tree.state) else None


def below_threshold(tree: Tree, wl: Change, foreign: frozenset[Holder]) -> frozenset[Holder]:
    """Those that the Workload may preempt even though it borrows."""
    highest = min(
        workload.priority(wl.object) - 1, dig(while_borrowing(tree), "maxPriorityThreshold", default=math.inf)
    )
    tree.state.work += len(foreign)
    return frozenset(each for each in foreign if workload.priority(each.wl.object) <= highest)


def candidates(tree: Tree, wl: Change) -> Candidates:
    """By policy and priority alone: whether a foreign candidate's queue is borrowing depends on the pool."""
    by_age = "LowerOrNewerEqualPriority" in (policy(tree, "withinClusterQueue"), policy(tree, "reclaimWithinCohort"))
    rank = workload.priority(wl.object), by_age and (wl.object["metadata"]["creationTimestamp"], queued_at(wl))
    return tree.state.memo((tree, "candidates", rank), lambda: _candidates(tree, wl))


def all_of(tree: Tree, gone: frozenset[Holder]) -> Freed:
    """What is freed if they all leave."""
    return tree.state.memo(("freed", gone), lambda: _total(gone))


def reclaimed(tree: Tree, gone: frozenset[Holder]) -> Freed:
    """What is surely freed: another queue's Workloads are taken only for as long as it borrows."""
    return {
        (queue, pool): amount
        if queue == tree.queue
        else min(amount, max(Fraction(0), tree.used(queue, pool, {}) - tree.nominal(queue, pool)))
        for (queue, pool), amount in all_of(tree, gone).items()
    }


def _total(holders: Iterable[Holder]) -> Freed:
    total: dict[tuple[str, Pool], Fraction] = defaultdict(Fraction)
    for holder in holders:
        for pool, amount in holder.usage.items():
            total[holder.queue, pool] += amount
    return dict(total)


def _candidates(tree: Tree, wl: Change) -> Candidates:
    sure, possible = set(), set()
    for queue in tree.members:
        rule = policy(tree, "withinClusterQueue" if queue == tree.queue else "reclaimWithinCohort")
        if rule not in ("Never", "Any", "LowerPriority", "LowerOrNewerEqualPriority"):
            raise Undecided(f"the model lacks the preemption policy {rule}")
        for holder in tree.state.holders[queue].values() if rule != "Never" else ():
            tree.state.work += 1
            if boosted(holder.wl):
                raise Undecided("the model lacks priority boosts")
            lead = workload.priority(wl.object) - workload.priority(holder.wl.object)
            by_age = lead == 0 and rule == "LowerOrNewerEqualPriority"
            if rule == "Any" or lead > 0 or (by_age and queued_at(wl) < _created(holder.wl)):
                sure.add(holder)
            elif by_age and _created(wl) < queued_at(holder.wl):
                possible.add(holder)
    own = frozenset(each for each in sure if each.queue == tree.queue)
    return Candidates(own, frozenset(sure - own), frozenset(sure | possible))


def _created(wl: Change) -> str:
    return str(wl.object["metadata"]["creationTimestamp"])
