"""Whether a Workload fits, as things are or by preemption, whatever waits beside it."""

from collections.abc import Collection

from abeyance.history import Change, dig
from abeyance.judge.quantity import format_quantity
from abeyance.systems.kueue.invariants.model import victims
from abeyance.systems.kueue.invariants.model.answer import Answer, cannot, must, undecided
from abeyance.systems.kueue.invariants.model.cohorts import Need, Tree
from abeyance.systems.kueue.invariants.model.flavors import Way, need
from abeyance.systems.kueue.invariants.model.nodes import crowding
from abeyance.systems.kueue.invariants.model.state import Holder

_CHOICE = undecided("it depends on which flavors Kueue chooses")


def fit(tree: Tree, queue: Change, wl: Change, ways: list[Way]) -> Answer:
    """Raises Undecided."""
    within_quota = [way for way in ways if not tree.lacks(need(way), {})]
    if any(not _crowded(tree, way, ()) for way in within_quota):
        return _as_things_are(tree, queue, ways, within_quota)
    answers = [_by_preemption(tree, wl, way) for way in ways]
    if all(each.cannot for each in answers):
        return cannot("; ".join(dict.fromkeys(each.reason for each in answers)))
    hopeful = [each for each in answers if not each.cannot]
    # With one choice to make, by quota alone, Kueue passes over the flavors in which preemption would not help.
    simple = len(ways[0]) == 1 and not ways[0][0].on_nodes and not _prefers_preemption(tree, queue)
    if len(hopeful) < len(answers) and not simple:
        return _CHOICE
    return next((each for each in hopeful if not each.must), hopeful[0])


def _as_things_are(tree: Tree, queue: Change, ways: list[Way], within_quota: list[Way]) -> Answer:
    """Kueue chooses flavors pod set by pod set, and looks at nodes only afterwards, so it can meet a dead end."""
    if any(_crowded(tree, way, (), at_worst=True) for way in within_quota):
        return undecided("it depends on where Kueue places its pods") if len(ways) == 1 else _CHOICE
    leading_in = {_flavors(way[:length]) for way in within_quota for length in range(1, len(way))}
    for way in ways:
        starts = (way[:length] for length in range(1, len(way)))
        if any(_flavors(start) not in leading_in and not tree.lacks(need(start), {}) for start in starts):
            return _CHOICE
    plain = within_quota[0] is ways[0] and not tree.borrows(need(ways[0]), {})
    if len(ways) > 1 and not plain and _prefers_preemption(tree, queue):
        return _CHOICE
    names = ", ".join(dict.fromkeys(_flavors(within_quota[0])))
    return must(f"it fits flavor {names} of {queue.subject}" if names else "it needs no quota")


def _flavors(way: Way) -> tuple[str, ...]:
    return tuple(each.flavor.name for each in way)


def _prefers_preemption(tree: Tree, queue: Change) -> bool:
    rules = dig(queue.object, "spec", "flavorFungibility", default={})
    stops = rules.get("whenCanPreempt", "TryNextFlavor") != "TryNextFlavor"
    return (stops and victims.preempts(tree)) or rules.get("preference") == "PreemptionOverBorrowing"


def _crowded(tree: Tree, way: Way, gone: Collection[Holder], *, at_worst: bool = False) -> str:
    placed = [each for each in way if each.on_nodes and each.demand.pods]
    for choice in placed:
        beside = [each.demand for each in placed if each is not choice] if at_worst else []
        if reason := crowding(tree.state, choice.flavor, choice.demand, beside=beside, gone=gone):
            return reason
    return ""


def _by_preemption(tree: Tree, wl: Change, way: Way) -> Answer:
    needed, candidates = need(way), victims.candidates(tree, wl)
    # Quota comes back from another queue only while it borrows, but a victim frees all that it holds.
    lenders = {each for each in tree.members if each == tree.queue or tree.borrowing(each, needed, {})}
    at_most = {key: amount for key, amount in victims.all_of(tree, candidates.possible).items() if key[0] in lenders}
    if pool := tree.lacks(needed, at_most):
        amount, left = (format_quantity(each) for each in (needed[pool], tree.left(pool, {})))
        reason = f"it needs {amount} {pool[1]} of flavor {pool[0]}, and ClusterQueue {tree.queue} has {left} left"
        return cannot(reason + (", with too little that it may preempt" if victims.preempts(tree) else ""))
    if _crowded(tree, way, candidates.possible):
        return cannot(_crowded(tree, way, ()))
    oversized = any(amount > tree.nominal(tree.queue, pool) for pool, amount in needed.items())
    if oversized and not victims.while_borrowing(tree):
        pool = tree.lacks(needed, {})
        if (
            pool
            and needed[pool] > tree.nominal(tree.queue, pool)
            and tree.flat
            and not victims.fair_sharing(tree.state)
        ):
            return cannot(f"it needs more {pool[1]} than is left, and may not preempt beyond its nominal quota")
        return undecided("it would have to preempt while it borrows")
    on_nodes = any(each.on_nodes for each in way)
    own = frozenset(each for each in candidates.own if each.usage.keys() & needed) if on_nodes else candidates.own
    if not tree.lacks(needed, victims.all_of(tree, own)) and not _crowded(tree, way, own, at_worst=True):
        return must(f"it fits ClusterQueue {tree.queue} once it preempts there, as withinClusterQueue allows")
    if not on_nodes and _reclaims(tree, needed, candidates):
        return must(f"it fits ClusterQueue {tree.queue} once it takes back lent quota, as reclaimWithinCohort allows")
    if not on_nodes and tree.flat and victims.while_borrowing(tree):
        gone = own | victims.below_threshold(tree, wl, candidates.foreign)
        if not tree.lacks(needed, victims.reclaimed(tree, gone)):
            return must(f"it fits ClusterQueue {tree.queue} once it preempts borrowers, as borrowWithinCohort allows")
    return undecided("it depends on which victims Kueue tries")


def _reclaims(tree: Tree, needed: Need, candidates: victims.Candidates) -> bool:
    if not tree.flat:
        return False
    if not tree.borrows(needed, {}):
        return not tree.lacks(needed, victims.reclaimed(tree, candidates.foreign))
    # A queue that is under its nominal quota may take victims of both sorts, so long as it ends up not borrowing.
    under = all(tree.used(tree.queue, pool, {}) < tree.nominal(tree.queue, pool) for pool in needed)
    short = all(amount > tree.left(pool, {}) for pool, amount in needed.items())
    freed = victims.reclaimed(tree, candidates.own | candidates.foreign)
    classic = not victims.fair_sharing(tree.state)
    return classic and under and short and not tree.borrows(needed, freed) and not tree.lacks(needed, freed)
