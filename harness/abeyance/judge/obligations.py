"""What an operator has yet to do, and when not having done it is a violation.

Time alone proves nothing: the operator may be starved, frozen, or working through a backlog. So an obligation is broken
only by a witness, which is a note that the operator did other work from start to finish after the obligation opened.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from itertools import takewhile

from abeyance.history import Change, Violation, World
from abeyance.judge.grace import Clock

#: The header's option that says that the recording waited for what was open, and sent witnesses.
AT_REST = "at_rest"
_MET_KEPT = 500


@dataclass(slots=True)
class Obligation:
    #: What to report if it is broken.
    violation: Violation
    cluster: str
    subject: str
    #: In the history's time. One that is broken may still close later.
    opened: float
    closed: float | None = None
    broken: bool = False
    #: When it opened, in time at work.
    since: float = field(default=0.0, repr=False)

    @property
    def id(self) -> str:
        """The invariant's."""
        return self.violation.check


class Obligations:
    """Those of one invariant. A key that is a live object's `(cluster, uid)` makes that object the subject."""

    def __init__(self, clock: Clock, world: World) -> None:
        self._clock, self._world = clock, world
        self._open: dict[Hashable, Obligation] = {}
        #: Oldest first.
        self.open: Collection[Obligation] = self._open.values()
        self._broken: dict[Hashable, Obligation] = {}
        #: When each one that closed had opened, and when it closed.
        self._met: list[tuple[float, float]] = []
        #: Those that were broken, or were open when judging stopped.
        self.unmet: list[Obligation] = []
        #: How many closed only after the grace.
        self.late = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._open

    def add(self, key: Hashable, violation: Violation) -> None:
        if key not in self._open:
            about = self._subject(key) or violation.evidence[-1]
            self._open[key] = Obligation(violation, about.cluster, about.subject, self._clock.t, since=self._clock.now)

    def close(self, key: Hashable) -> Violation | None:
        """It was met, or its cause has gone. Returns its violation if it was open."""
        if broken := self._broken.pop(key, None):
            broken.closed = self._clock.t
        if not (met := self._open.pop(key, None)):
            return None
        self._met.append((met.opened, self._clock.t))
        if len(self._met) > 2 * _MET_KEPT:  # One span for the old ones can only make a slow witness count for less.
            old = self._met[:_MET_KEPT]
            self._met[:_MET_KEPT] = [(min(old)[0], old[-1][1])]
        self.late += self._clock.past(met.since)
        return met.violation

    def witnessed(self, began: float) -> list[Violation]:
        """Break those that have had their chance, given a witness that set out at `began` and has just arrived."""
        if any(opened <= began for opened, _ in takewhile(lambda each: each[1] > began, reversed(self._met))):
            return []  # The operator is still working through what it owed.
        overdue = [key for key, each in self._open.items() if each.opened <= began and self._clock.past(each.since)]
        return [self._break(key) for key in overdue if not (it := self._subject(key)) or it.t <= began]

    def give_up(self) -> None:
        """What is open now will never be judged."""
        self.unmet += self._open.values()
        self._open.clear()

    def _break(self, key: Hashable) -> Violation:
        self._broken[key] = broken = self._open.pop(key)
        broken.broken = True
        self.unmet.append(broken)
        return broken.violation

    def _subject(self, key: Hashable) -> Change | None:
        return self._world.by_uid(*key) if isinstance(key, tuple) and len(key) == 2 else None


class Suspicions(Obligations):
    """Violations that a later change may yet explain. While the scenario runs, one that outlasts the grace stands."""

    def due(self) -> list[Violation]:
        overdue = takewhile(lambda key: self._clock.past(self._open[key].since), self._open)
        return [self._break(key) for key in list(overdue)] if self._open else []
