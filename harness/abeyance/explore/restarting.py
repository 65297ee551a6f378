"""The rule that needs no model: at rest, restarting an operator changes nothing.

An operator that starts reads everything afresh. If it then decides otherwise, it had missed a wake-up, or had kept
something in memory that the objects do not say.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from abeyance import timeouts
from abeyance.environments.system import systems
from abeyance.explore.settling import lull, settle
from abeyance.explore.verb import Skipped, Verb
from abeyance.history import Change, World
from abeyance.history.summary import describe
from abeyance.judge.grace import GRACE
from abeyance.judge.job_kind import job_kinds
from abeyance.scenario.findings import Broken
from abeyance.scenario.witnessing import travel

CHECK = "restart-changes-nothing"
#: Seconds of quiet, after the witness, for an operator that is still going through what it found.
_AFTERWARDS = 1.0
_LOOK_EVERY = 0.1


class RestartAtRest(Verb):
    name, alone, writes = "restart_at_rest", True, False

    def run(self, component: str) -> None:
        session, operator = self.stage.session, self.cluster.operator(component)
        if refusal := operator.refusal("kill"):
            raise Skipped(refusal)
        self.stage.end_all()
        settle(session)
        if session.rest.judge.open() or not lull(session, GRACE, timeouts.CLAIM / 2):
            raise Skipped("it did not come to rest")
        # Not the shaker's turn: nothing else may happen meanwhile.
        rested, began = session.fence(self.cluster.name), session.recording.now()
        operator.restart()
        with ExitStack() as cleanup:
            has_witness = any(each.witnesses == component for each in systems())
            for _ in travel(session, component, cleanup) if has_witness else ():
                time.sleep(_LOOK_EVERY)
        lull(session, _AFTERWARDS if has_witness else GRACE, timeouts.CLAIM / 2)
        end = session.fence(self.cluster.name)
        since = [each for each in self.cluster.changes() if rested < each.rv <= end]
        elsewhere = (each for each in session.recording.records[:] if isinstance(each, Change))
        until = min(
            (each.t for each in elsewhere if each.cluster != self.cluster.name and each.t > began), default=None
        )
        since = [each for each in since if until is None or each.t < until]
        if found := first_decision(self.cluster.state_at(rested), since):
            before, after = found
            was, now = _decided(before), _decided(after)
            summary = f"{after.subject} was {was} at rest, and {now} once {component} had restarted:"
            lines = [before.line(describe(before))] if before else []
            lines.append(after.line(describe(after, before)))
            raise Broken(CHECK, "at rest, restarting the operator changes nothing", summary, lines)
        session.recording.note("claim", f"restarting {component} at rest changes nothing", self.cluster.name)

    @classmethod
    def kubectl(cls, kubectl: str, /, component: str) -> str:
        return f"# Wait until nothing changes any more. Then restart {component}: that should change nothing."


def first_decision(world: World, changes: Sequence[Change]) -> tuple[Change | None, Change] | None:
    """The first change to whether work may run, and what it replaced, unless a job, pod or node moved before it.

    Kubernetes' own controllers have timers, and what follows from one of those is no doing of the restart.
    """
    for change in changes:
        before = world.apply(change)
        moved = not before or change.op == "deleted" or _state(before) != _state(change)
        outside = change.kind in ("Pod", "Node", *job_kinds())
        if _decided(before) != _decided(change) and (not outside or (before and change.op == "changed")):
            return before, change
        if outside and moved:
            return None
    return None


def _state(change: Change) -> object:
    return change.object.get("spec"), change.object.get("status"), change.object["metadata"].get("deletionTimestamp")


def _decided(change: Change | None) -> str:
    """ "absent" too for an object that says nothing of whether work may run."""
    if not change or change.op == "deleted":
        return "absent"
    if kind := job_kinds().get(change.kind):
        return "suspended" if kind.suspended(change.object) else "unsuspended"
    return next(filter(None, (each.lane_state(change) for each in systems())), "absent")
