"""What an invariant is.

Each is a pure function of a history, written as a fold so that all of them share one pass over the records and hold
only live objects in memory. `judge` makes a new instance for each history.
"""

from collections import Counter
from collections.abc import Iterable
from typing import ClassVar

from abeyance.history import Change, Header, Line, Note, Violation, World
from abeyance.judge.grace import Clock
from abeyance.judge.obligations import Obligations, Suspicions


class Invariant:
    """A promise that is checked in every history, one change at a time."""

    #: Stable: reports, known defects and users refer to it.
    id: ClassVar[str]
    #: The promise, in one sentence.
    claim: ClassVar[str]
    #: The upstream page that makes it.
    source: ClassVar[str]
    #: When it does not bind, for the docs.
    exceptions: ClassVar[str] = ""
    #: The component that makes it (empty: it binds everywhere), and the versions in which it holds, such as ">=0.17".
    component: ClassVar[str]
    versions: ClassVar[str] = ""
    #: The kinds whose changes `step` sees. "*", alone, is every kind.
    watches: ClassVar[frozenset[str]]
    #: Whether it sees the changes of every kind of job too.
    watches_jobs: ClassVar[bool] = False
    #: Whether it goes on past the note `teardown`. For any other, the history ends there.
    watches_teardown: ClassVar[bool] = False

    def __init__(self, header: Header, world: World) -> None:
        self.header = header
        self.world = world
        #: How many subjects it has judged. Zero means that the history says nothing about it.
        self.judged = 0
        #: What the report should say although it changes no verdict, such as which rule applied.
        self.notices: list[str] = []
        #: Why it could not judge a subject, such as a message that it cannot read. Any makes the verdict inconclusive.
        self.doubts: list[str] = []
        #: What became of its subjects, as lines that failures and reports show.
        self.account: list[str] = []
        #: Time at work, and the violations that stand unless something explains them within the grace.
        self.clock = Clock(world)
        self.suspicions = Suspicions(self.clock, world)
        #: What the operator has yet to do. One that is still open after it has had its chance is a violation.
        self.obligations = Obligations(self.clock, world)
        #: How often it could not decide, by reason.
        self.undecided: Counter[str] = Counter()
        #: The kinds that it asked for, and that the history does not record.
        self.unrecorded: set[str] = set()
        self._marks: dict[tuple[str, str], set[str]] = {}

    @classmethod
    def concerns(cls, header: Header) -> bool:
        """Whether it has anything to say about such clusters."""
        return True

    def remember(self, change: Change, before: Change | None) -> None:
        """Called before `step`, for the bookkeeping that a system's invariants share."""

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        """Judge one change. `self.world` already includes it, and `before` is the version that it replaced."""
        return ()

    def notice(self, note: Note) -> None:
        """Learn of something that the harness did."""

    def at_rest(self, t: float) -> None:
        """Bring `obligations` up to date. Called any number of times, and before `end`."""

    def recorded(self, kind: str) -> bool:
        """Whether the history records this kind, so that an object's absence means something."""
        if not (known := kind in self.header.options.get("kinds", ("Pod", "LimitRange"))):
            self.unrecorded.add(kind)
        return known

    def end(self, t: float) -> Iterable[Violation]:
        """Judge what is still open when a complete history ends."""
        return ()

    def first(self, subject: Change, cause: str = "violation") -> bool:
        """True once for each live subject and cause."""
        marks = self._marks.setdefault((subject.cluster, subject.uid), set())
        new = cause not in marks
        marks.add(cause)
        return new

    def unmark(self, subject: Change, cause: str = "violation") -> None:
        """Take back `first`, for a suspicion that came to nothing."""
        self._marks.get((subject.cluster, subject.uid), set()).discard(cause)

    def forget(self, subject: Change) -> None:
        """Called once a subject has gone, so that memory follows the live objects."""
        self._marks.pop((subject.cluster, subject.uid), None)

    def count(self, subject: Change) -> None:
        """Add 1 to `judged`, once for each subject."""
        self.judged += self.first(subject, "counted")

    def violation(self, summary: str, *evidence: Line, hint: str = "") -> Violation:
        lines = tuple(sorted(evidence, key=lambda line: (line.t, line.rv)))
        return Violation(lines[-1].t, self.id, self.claim, summary, lines, hint)
