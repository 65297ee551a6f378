"""Finding the first moment at which a condition holds.

Changes arrive out of order across kinds, so a condition is always evaluated on them in resource-version order, and an
answer is given only once every watch that it reads is complete up to that answer.
"""

from collections import deque
from operator import attrgetter

from abeyance.history import Change, Line, World, describe, owner_uids
from abeyance.judge.job_kind import job_kind, job_kinds
from abeyance.scenario.condition import Condition

_EVIDENCE_LINES = 16
_BY_VERSION = attrgetter("rv")


class Scan:
    def __init__(self, condition: Condition, since: int) -> None:
        self.condition, self.since = condition, since
        self._cluster = condition.cluster
        self._seen = 0
        self._changes: list[Change] = []
        self._restart()

    def first(self) -> int | None:
        """The resource version, `since` or later, at which it first holds; None if it has not so far."""
        while True:
            complete = self._cluster.session.recorder.complete_to(self._cluster.name, self.condition.kinds)
            found = self._advance()
            if found is None or found <= complete:
                return found
            self.fence()

    def fence(self) -> int:
        return self._cluster.session.fence(self._cluster.name, self.condition.kinds)

    def _restart(self) -> None:
        self._world, self._at = World(), self.since
        self._ahead = deque(sorted(self._changes, key=_BY_VERSION))
        while self._ahead and self._ahead[0].rv <= self.since:
            self._world.apply(self._ahead.popleft())

    def _advance(self) -> int | None:
        records = self._cluster.session.recording.records[self._seen :]
        self._seen += len(records)
        name, kinds = self._cluster.name, self.condition.kinds
        fresh = [each for each in records if isinstance(each, Change) and each.cluster == name and each.kind in kinds]
        self._changes += fresh
        if any(each.rv <= self._at for each in fresh):
            self._restart()
        elif fresh:
            self._ahead = deque(sorted([*self._ahead, *fresh], key=_BY_VERSION))
        while not self.condition.holds(self._world):
            if not self._ahead:
                return None
            self._at = self._ahead[0].rv
            self._world.apply(self._ahead.popleft())
        return self._at


def evidence(condition: Condition, *, upto: int | None = None) -> tuple[Line, ...]:
    """The story of the condition's objects, their Workloads and their pods, ending at version `upto`."""
    world, lines = World(), []
    uids = {each.uid for each in condition.about}
    jobs = [(job_kind(each.kind), each.first) for each in condition.about if each.kind in job_kinds()]
    for change in condition.cluster.changes():
        if upto is not None and change.rv > upto:
            break
        before = world.apply(change)
        if uids.intersection(owner_uids(change.object)) or any(change in kind.pods(job, world) for kind, job in jobs):
            uids.add(change.uid)
        if change.uid in uids and (text := describe(change, before) or ("changed" if change.rv == upto else "")):
            lines.append(change.line(text))
    return tuple(lines[:1] + lines[1:][1 - _EVIDENCE_LINES :])
