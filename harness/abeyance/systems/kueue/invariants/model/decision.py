"""The model's answer for one Workload."""

from collections.abc import Iterator

from abeyance.history import Change, dig, is_true
from abeyance.systems.kueue.invariants.model.answer import Answer, Undecided, cannot, must, undecided
from abeyance.systems.kueue.invariants.model.cohorts import Tree, trees
from abeyance.systems.kueue.invariants.model.demand import Demand, demands, limit_objection
from abeyance.systems.kueue.invariants.model.fit import fit
from abeyance.systems.kueue.invariants.model.flavors import Way, need, ways
from abeyance.systems.kueue.invariants.model.known import check_fields, check_settings
from abeyance.systems.kueue.invariants.model.nodes import queues_on_nodes
from abeyance.systems.kueue.invariants.model.standing import front, inactive, out_of_line, strict
from abeyance.systems.kueue.invariants.model.state import Holder, State
from abeyance.systems.kueue.invariants.model.victims import fair_sharing
from abeyance.systems.kueue.kinds import workload


def decide(state: State, wl: Change) -> Answer:
    """Whether a Workload of `state` must get its quota or, if it has that, be admitted.

    "Must" holds for as long as nothing else is admitted: of two that fit the same quota, both must and one will.
    """
    state.work += 1
    try:
        if holder := state.holder(wl):
            return _with_quota(state, holder)
        return _without_quota(state, wl)
    except Undecided as reason:
        return undecided(reason)


def waiting(state: State, queue: str | None = None) -> Iterator[tuple[Change, Answer]]:
    """Each Workload that is neither admitted nor finished, in one ClusterQueue or in all, with its answer."""
    names = list(state.unadmitted) if queue is None else [queue]
    for wl in (*(each.wl for name in names for each in state.unadmitted.get(name, {}).values()), *state.pending(queue)):
        yield wl, decide(state, wl)


def _with_quota(state: State, holder: Holder) -> Answer:
    obj = holder.wl.object
    if holder.leaving:
        return cannot("it is being evicted")
    checks = {each["name"]: each["state"] for each in dig(obj, "status", "admissionChecks", default=())}
    if unready := [f"the admission check {name} is {checks[name]}" for name in checks if checks[name] != "Ready"]:
        return cannot(" and ".join(unready))
    check_settings(state.config)
    check_fields(holder.wl)
    if (
        not (queue := state.get("ClusterQueue", holder.queue))
        or inactive(state, queue)
        or out_of_line(state, holder.wl)
    ):
        raise Undecided("it has quota in a queue that no longer takes it")
    for rule in dig(queue.object, "spec", "admissionChecksStrategy", "admissionChecks", default=()):
        if rule["name"] not in checks and (not rule.get("onFlavors") or workload.flavors(obj) & {*rule["onFlavors"]}):
            return cannot(f"the admission check {rule['name']} has not begun")
    if any(each.get("delayedTopologyRequest") == "Pending" for each in workload.assignments(obj)):
        raise Undecided("an admission check may put off its topology assignment")
    return must("it has its quota, and every admission check is Ready")


def _without_quota(state: State, wl: Change) -> Answer:
    if workload.finished(wl.object):
        return cannot("it has finished")
    if answer := out_of_line(state, wl):
        return answer
    check_settings(state.config)
    queue = state.get("ClusterQueue", state.destination(wl))
    assert queue
    answer = _alone(state, queue, wl)
    if answer.cannot:
        return answer
    if strict(queue):
        members, first = front(state, queue)
        if first and wl.uid not in members:
            return cannot(f"{queue.subject} is StrictFIFO, and {first.subject} is ahead of it")
        if answer.must and not state.memo(("all fit", queue.name), lambda: _all_fit(state, queue)):
            raise Undecided("it is not known which Workload is first in its StrictFIFO queue")
    return (answer.must and _blocked_by_pods(state)) or answer


def _all_fit(state: State, queue: Change) -> bool:
    try:
        members = front(state, queue).members.values()
        return all(not out_of_line(state, each) and _alone(state, queue, each).must for each in members)
    except Undecided:
        return False


def _alone(state: State, queue: Change, wl: Change) -> Answer:
    """The answer if it were first in its queue."""
    if objection := limit_objection(state, wl):
        return cannot(objection)
    full = demands(state, wl)
    answer, least = _at_size(state, queue, wl, full), [each.shrunk() for each in full]
    if answer.must or least == full:
        return answer
    partial = _at_size(state, queue, wl, least)
    if partial.cannot and not answer.cannot:
        return answer
    return must(f"at its smallest size {partial.reason}") if partial.must else partial


def _at_size(state: State, queue: Change, wl: Change, sizes: list[Demand]) -> Answer:
    if isinstance(options := ways(state, queue, sizes), Answer):
        return options
    forms = trees(state, queue.name)
    answer, *others = (fit(tree, queue, wl, options) for tree in forms)
    if any(each.outcome is not answer.outcome for each in others):
        return undecided("it depends on an inactive queue of its cohort")
    if answer.must and (rival := _rival(forms[-1], options)):
        return undecided(rival)
    return answer


def _rival(tree: Tree, options: list[Way]) -> str:
    """Why Kueue may be keeping the room for another Workload, or the empty string."""
    state, neighbours = tree.state, set(tree.members)
    pools = {pool for way in options for pool in need(way)}
    if on_nodes := any(each.on_nodes for each in options[0]):
        neighbours |= queues_on_nodes(state)
    if any(state.leaving[name] for name in neighbours):
        return "an eviction is under way"
    # The head of a StrictFIFO queue is tried again and again, and keeps what it cannot use yet from borrowers.
    heads = (name for name in neighbours - {tree.queue} if strict(state.get("ClusterQueue", name)))
    if not any(next(state.pending(name), None) for name in heads):
        return ""
    lent = any(tree.borrowing(name, pools, {}) for name in tree.members)
    if on_nodes or lent or fair_sharing(state) or any(tree.borrows(need(way), {}) for way in options):
        return "the head of another StrictFIFO queue may have first claim"
    return ""


def _blocked_by_pods(state: State) -> Answer | None:
    rules = state.config.get("waitForPodsReady") or {}
    # In the older configuration, `enable` also blocks admission unless told otherwise.
    if not rules.get("blockAdmission", rules.get("enable")):
        return None
    if unready := state.memo("unready", lambda: _unready(state)):
        return cannot(f"waitForPodsReady blocks admission until the pods of {unready.subject} are ready")
    return None if state.whole else undecided("Workloads outside the history may block admission")


def _unready(state: State) -> Change | None:
    holders = [each.wl for queue in state.holders.values() for each in queue.values()]
    state.work += len(holders)
    return next((each for each in holders if not is_true(each.object, "PodsReady")), None)
