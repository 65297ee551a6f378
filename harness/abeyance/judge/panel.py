"""The invariants on their way through one history."""

import math
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from abeyance import registry
from abeyance.history import Change, Header, Note, Violation, World
from abeyance.judge.invariant import Invariant
from abeyance.judge.job_kind import JobKind, job_kinds
from abeyance.judge.obligations import Obligation
from abeyance.judge.versions import within


def extensions() -> dict[str, type]:
    """A team's own job kinds and invariants. A history names them, so that nobody who lacks them passes it."""
    entries: dict[str, type] = {f"job kind {name}": each for name, each in registry.of(JobKind).items()}
    entries |= {f"invariant {name}": each for name, each in registry.of(Invariant).items()}
    return {name: each for name, each in entries.items() if not registry.is_ours(each)}


class Open(NamedTuple):
    """An obligation or a suspicion, the component whose witness it needs, and its age in seconds at work."""

    obligation: Obligation
    component: str
    age: float


class Panel:
    """The invariants at work. One that raises is heard no further: that says nothing of the operator."""

    def __init__(self, invariants: Iterable[type[Invariant]], header: Header, world: World) -> None:
        self.checkers: list[Invariant] = []
        self.violations: list[Violation] = []
        #: Why each that is out of action is so, by its id.
        self.mistakes: dict[str, str] = {}
        self._world, self._ended = world, set[str]()
        self._over, self._disturbed = False, -math.inf
        self._watching: dict[str, list[Invariant]] = defaultdict(list)
        for invariant in (each for each in invariants if _applies(each, header)):
            try:
                if invariant.concerns(header):
                    self.checkers.append(checker := invariant(header, world))
                    for kind in {*checker.watches, *(job_kinds() if checker.watches_jobs else ())}:
                        self._watching[kind].append(checker)
            except Exception as error:
                self.mistakes[invariant.id] = _blame(invariant.id, error)

    def step(self, change: Change, before: Change | None) -> None:
        """Written out, unlike the other questions: it is asked of some thirty invariants for each change."""
        t, deleted, mistakes, ended = change.t, change.op == "deleted", self.mistakes, self._ended
        for checker in self._watching[change.kind] + self._watching["*"]:
            if checker.id in mistakes or checker.id in ended:
                continue
            try:
                checker.clock.advance(t)
                checker.remember(change, before)
                violations = self._due(checker) if checker.suspicions.open else []
                violations += checker.step(change, before)
                if deleted:
                    checker.forget(change)
                self.violations += violations
            except Exception as error:
                mistakes[checker.id] = _blame(checker.id, error)

    def notice(self, note: Note) -> None:
        if note.what in ("fault", "healed", "hold", "released"):
            self._disturbed = note.t
        self._ask(self.checkers, lambda each: _notice(each, note))

    def look(self, t: float, *, over: bool = False) -> None:
        """Bring what is open up to date. Once the scenario is `over`, a suspicion too needs a witness."""
        self._ask(self.checkers, lambda each: self._look(each, t))
        self._over |= over

    def witness(self, note: Note) -> None:
        self.look(note.t, over=note.data.get("over", False))
        began, checkers = note.data["began"], self._at_work()
        if not self._world.disturbances and self._disturbed <= began:
            theirs = [each for each in checkers if each.component in note.data["components"]]
            self._ask(theirs, lambda each: each.suspicions.witnessed(began) + each.obligations.witnessed(began))

    def open(self) -> list[Open]:
        return [
            Open(each, checker.component, checker.clock.now - each.since)
            for checker in self._at_work()
            for each in (*checker.suspicions.open, *checker.obligations.open)
        ]

    def end(self, t: float, *, teardown_follows: bool = False) -> None:
        """Teardown takes away the cause of all that is open, so that stays unjudged."""
        self.look(t)
        for checker in self._at_work():
            checker.suspicions.give_up()
            checker.obligations.give_up()
        leaving = [each for each in self.checkers if not (teardown_follows and each.watches_teardown)]
        self._ask(leaving, lambda each: each.end(t))
        self._ended |= {each.id for each in leaving}

    def _look(self, invariant: Invariant, t: float) -> list[Violation]:
        invariant.at_rest(t)  # What opens dates from the last record.
        invariant.clock.advance(t)
        invariant.at_rest(t)  # Time alone may close it.
        return self._due(invariant)

    def _due(self, invariant: Invariant) -> list[Violation]:
        return [] if self._over else invariant.suspicions.due()

    def _at_work(self) -> list[Invariant]:
        return [each for each in self.checkers if each.id not in self.mistakes and each.id not in self._ended]

    def _ask(self, checkers: list[Invariant], question: Callable[[Invariant], Iterable[Violation] | None]) -> None:
        for checker in checkers:
            if checker.id not in self.mistakes and checker.id not in self._ended:
                try:
                    self.violations += question(checker) or ()
                except Exception as error:
                    self.mistakes[checker.id] = _blame(checker.id, error)


def _notice(invariant: Invariant, note: Note) -> None:
    invariant.clock.notice(note)
    invariant.notice(note)


def _blame(invariant: str, error: Exception) -> str:
    """A team's own code, if the error passed through any; else ours."""
    modules = {each.__module__ for each in extensions().values()}
    frames = list(traceback.walk_tb(error.__traceback__))
    theirs = [each for each in frames if each[0].f_globals.get("__name__") in modules]
    frame, line = (theirs or frames)[-1]
    what = f"{PurePath(frame.f_code.co_filename).name}, line {line}, raised {type(error).__name__}: {error}"
    return what if theirs else f"Abeyance could not apply {invariant}, which is no fault of the operator: {what}"


def _applies(invariant: type[Invariant], header: Header) -> bool:
    components = (cluster.components.get(invariant.component) for cluster in header.clusters.values())
    present = [each for each in components if each]
    return not invariant.component or any(within(each.version, invariant.versions) for each in present)
