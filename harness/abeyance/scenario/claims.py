"""`eventually` and `never`: how a claim is awaited, and what its expiry means."""

import math
import time
from collections.abc import Callable, Sequence

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Change
from abeyance.scenario.condition import Condition, Journey, Tracked, Witness
from abeyance.scenario.findings import Broken
from abeyance.scenario.progress import Deadline, last_advance, still_starting
from abeyance.scenario.scan import Scan, evidence
from abeyance.scenario.supervisor import Supervisor
from abeyance.scenario.timeline import Timeline


def eventually(condition: Condition, within: float = timeouts.CLAIM, hint: str = "") -> None:
    with condition.cluster.session.findings.claiming(f"eventually {condition.text}"):
        _eventually(condition, within, hint)


def never(forbidden: Condition, until: Condition | Witness, within: float, hint: str = "") -> str:
    """Returns the witness's text."""
    with forbidden.cluster.session.findings.claiming(f"never {forbidden.text}"):
        return _never(forbidden, until, within, hint)


def _eventually(condition: Condition, within: float, hint: str) -> None:
    cluster = condition.cluster
    _require_recorded(condition)
    within = _begin(cluster.session, within)
    scan, begun = Scan(condition, cluster.window.position), cluster.session.recording.now()
    _await(cluster.session, [scan], within)
    if (found := scan.first()) is None:
        cluster.session.fence(cluster.name)
        cluster.session.require_operators_at_work(cluster.name, f"the wait until {condition.text}")
        if "Pod" in condition.kinds and (pod := still_starting(cluster.now(["Pod"]).all(cluster.name, "Pod"))):
            raise Inconclusive(f"after {within:g} s, {pod.subject} had not been started by its node: {condition.text}")
        require_stall(condition.about, condition.text, begun, within, lambda: scan.first() is not None)
        summary = f"it did not come about in {within:g} s on cluster {cluster.name}, with the operators alive:"
        raise Broken("eventually", condition.text, summary, evidence(condition), hint)
    cluster.window.waited(found)


def _never(forbidden: Condition, until: Condition | Witness, within: float, hint: str) -> str:
    cluster = forbidden.cluster
    _require_recorded(forbidden)
    within = _begin(cluster.session, within)
    witness = until if isinstance(until, Witness) else _decision(until)
    guard = Scan(forbidden, cluster.window.settled)
    end = _travel(witness.journey(cluster), guard, within)
    if end is None or cluster.session.recorder.complete_to(cluster.name, forbidden.kinds) < end:
        guard.fence()
    found = guard.first()
    if found is not None and (end is None or found <= end):
        cluster.session.fence(cluster.name)
        summary = f"it came about on cluster {cluster.name} before the witness ({witness.text}):"
        raise Broken("never", forbidden.text, summary, evidence(forbidden, upto=found), hint)
    if end is None:
        raise Inconclusive(f'no witness for "never {forbidden.text}" came in {within:g} s: awaited {witness.text}')
    cluster.session.require_operators_at_work(cluster.name, f'"never {forbidden.text}"')
    cluster.window.waited(end)
    return witness.text


def require_stall(
    subjects: Sequence[Tracked], text: str, begun: float, within: float, came_about: Callable[[], object]
) -> None:
    """For a wait that has expired: raise Inconclusive if its subjects are still on their way."""
    cluster = subjects[0].cluster
    session, recording, deadline = cluster.session, cluster.session.recording, Deadline(begun, within)
    lingered = False
    while True:
        records = recording.records[:]
        advanced, milestone = last_advance(subjects, [each for each in records if isinstance(each, Change)])
        if advanced > deadline.expiry or (lingered and came_about()):
            raise Inconclusive(f"the wait until {text} ran out after {within:g} s, but was advancing ({milestone})")
        if (remaining := deadline.stalls_at(advanced) - recording.now()) <= 0:
            return
        time.sleep(min(remaining, timeouts.HEALTH_EVERY))
        session.require_operators_at_work(cluster.name, f"the wait until {text}")
        lingered = True


def _require_recorded(condition: Condition) -> None:
    """Of an object that the history leaves out, every "never" is true and every "eventually" false."""
    scope = condition.cluster.session.recording.scope
    for subject in condition.about:
        if scope and not scope.covers(subject.first.object):
            raise Inconclusive(f"{subject} is not the scenario's own, so it is not recorded: make it with `create`")


def _begin(session: Supervisor, within: float) -> float:
    """Give the shaker its turn, and return the time that the wait has."""
    return timeouts.paced(within, session.slowest_write) + session.before_wait()


def _travel(journey: Journey, guard: Scan, within: float) -> int | None:
    """The version on the guarded cluster at which the journey ended; None if it did not end."""
    step = next(journey)
    while True:
        scan = Scan(step, step.cluster.window.position)
        _await(step.cluster.session, [scan, guard], within)
        if (found := scan.first()) is None:
            return None
        step.cluster.window.waited(found)
        try:
            step = journey.send(found > scan.since)
        except StopIteration:
            # Versions do not compare across clusters, but a fence made now is later than the witness.
            return found if step.cluster is guard.condition.cluster else guard.fence()


def _await(session: Supervisor, scans: list[Scan], within: float) -> None:
    """Return when one of the scans finds something or time is up, with the first scan's answer final."""
    deadline, checked = time.monotonic() + within, -math.inf
    while True:
        seen = len(session.recording.records)
        if scans[0].first() is not None:
            session.recording.check()
            return
        if time.monotonic() - checked >= timeouts.HEALTH_EVERY:
            session.check()
            checked = time.monotonic()
        remaining = deadline - time.monotonic()
        if remaining <= 0 or any(scan.first() is not None for scan in scans[1:]):
            scans[0].fence()
            session.recording.check()
            return
        session.recording.await_more(seen, min(remaining, timeouts.HEALTH_EVERY))


def _decision(condition: Condition) -> Witness:
    def journey(_: Timeline) -> Journey:
        if not (yield condition):
            raise Inconclusive(f'"{condition.text}" is no witness: it was so already at the last write or wait')

    return Witness(condition.text, journey)
