"""`eventually` and `never`: how a claim is awaited, and what its expiry means."""

import math
import time
from collections.abc import Callable, Sequence

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Change
from abeyance.scenario.condition import Condition, Journey, Tracked, Witness
from abeyance.scenario.findings import Broken
from abeyance.scenario.progress import last_advance, stalls_at, still_starting
from abeyance.scenario.scan import Scan, evidence
from abeyance.scenario.supervisor import Supervisor


def eventually(condition: Condition, within: float = timeouts.CLAIM, hint: str = "") -> None:
    cluster, session = condition.cluster, condition.cluster.session
    with session.findings.claiming(f"eventually {condition.text}"):
        within = _begin(condition, within)
        scan, begun = Scan(condition, cluster.window.position), session.recording.now()
        _await(session, [scan], within)
        if (found := scan.first()) is None:
            session.fence(cluster.name)
            session.require_operators_at_work(cluster.name, f"the wait until {condition.text}")
            if "Pod" in condition.kinds and (pod := still_starting(cluster.now(["Pod"]).all(cluster.name, "Pod"))):
                slow = f"after {within:g} s, {pod.subject} had not been started by its node"
                raise Inconclusive(f"{slow}: {condition.text}")
            require_stall(condition.about, condition.text, begun, within, lambda: scan.first() is not None)
            summary = f"it did not come about in {within:g} s on cluster {cluster.name}, with the operators alive:"
            raise Broken("eventually", condition.text, summary, evidence(condition), hint)
        cluster.window.waited(found)


def never(forbidden: Condition, until: Condition | Witness, within: float, hint: str = "") -> None:
    cluster, session = forbidden.cluster, forbidden.cluster.session
    with session.findings.claiming(f"never {forbidden.text}"):
        within = _begin(forbidden, within)
        guard = Scan(forbidden, cluster.window.settled)
        end = _travel(until.journey(cluster) if isinstance(until, Witness) else _decision(until), guard, within)
        if end is None or session.recorder.complete_to(cluster.name, forbidden.kinds) < end:
            guard.fence()
        found = guard.first()
        if found is not None and (end is None or found <= end):
            session.fence(cluster.name)
            summary = f"it came about on cluster {cluster.name} before the witness ({until.text}):"
            raise Broken("never", forbidden.text, summary, evidence(forbidden, upto=found), hint)
        if end is None:
            raise Inconclusive(f'no witness for "never {forbidden.text}" came in {within:g} s: awaited {until.text}')
        session.require_operators_at_work(cluster.name, f'"never {forbidden.text}"')
        cluster.window.waited(end)


def require_stall(
    subjects: Sequence[Tracked], text: str, begun: float, within: float, came_about: Callable[[], object]
) -> None:
    """For a wait that has expired: raise Inconclusive if its subjects are still on their way."""
    cluster = subjects[0].cluster
    session, recording = cluster.session, cluster.session.recording
    lingered = False
    while True:
        records = recording.records[:]
        advanced, milestone = last_advance(subjects, [each for each in records if isinstance(each, Change)])
        if advanced > begun + within or (lingered and came_about()):
            raise Inconclusive(f"the wait until {text} ran out after {within:g} s, but was advancing ({milestone})")
        if (remaining := stalls_at(begun, within, advanced) - recording.now()) <= 0:
            return
        time.sleep(min(remaining, timeouts.HEALTH_EVERY))
        session.require_operators_at_work(cluster.name, f"the wait until {text}")
        lingered = True


def _begin(condition: Condition, within: float) -> float:
    """Give the shaker its turn, and return the time that the wait has."""
    session = condition.cluster.session
    # Of an object that the history leaves out, every "never" is true and every "eventually" false.
    for subject in condition.about:
        if session.recording.scope and not session.recording.scope.covers(subject.first.object):
            raise Inconclusive(f"{subject} is not the scenario's own, so it is not recorded: make it with `create`")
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


def _decision(condition: Condition) -> Journey:
    if not (yield condition):
        raise Inconclusive(f'"{condition.text}" is no witness: it was so already at the last write or wait')
