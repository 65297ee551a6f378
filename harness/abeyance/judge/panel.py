"""The invariants on their way through one history."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePath

from abeyance import registry
from abeyance.history import Change, Header, Note, Violation, World
from abeyance.judge.invariant import Invariant
from abeyance.judge.job_kind import JobKind, job_kinds
from abeyance.judge.versions import within


def extensions() -> dict[str, type]:
    """A team's own job kinds and invariants. A history names them, so that nobody who lacks them passes it."""
    entries: dict[str, type] = {f"job kind {name}": each for name, each in registry.of(JobKind).items()}
    entries |= {f"invariant {name}": each for name, each in registry.of(Invariant).items()}
    return {name: each for name, each in entries.items() if not registry.is_ours(each)}


class Panel:
    """The invariants at work. One that raises is heard no further: that says nothing of the operator."""

    def __init__(self, invariants: Iterable[type[Invariant]], header: Header, world: World) -> None:
        self.checkers: list[Invariant] = []
        self.violations: list[Violation] = []
        #: Why each that is out of action is so, by its id.
        self.mistakes: dict[str, str] = {}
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
        self._ask(self._watching[change.kind] + self._watching["*"], lambda each: _step(each, change, before))

    def notice(self, note: Note) -> None:
        self._ask(self.checkers, lambda each: _notice(each, note))

    def end(self, t: float) -> None:
        self._ask(self.checkers, lambda each: _end(each, t))

    def _ask(self, checkers: list[Invariant], question: Callable[[Invariant], Iterable[Violation] | None]) -> None:
        for checker in checkers:
            if checker.id not in self.mistakes:
                try:
                    self.violations += question(checker) or ()
                except Exception as error:
                    self.mistakes[checker.id] = _blame(checker.id, error)


def _step(invariant: Invariant, change: Change, before: Change | None) -> list[Violation]:
    invariant.clock.advance(change.t)
    invariant.remember(change, before)
    violations = [*invariant.suspicions.due(), *invariant.obligations.due(), *invariant.step(change, before)]
    if change.op == "deleted":
        invariant.forget(change)
    return violations


def _notice(invariant: Invariant, note: Note) -> None:
    invariant.clock.notice(note)
    invariant.notice(note)


def _end(invariant: Invariant, t: float) -> list[Violation]:
    invariant.at_rest(t)
    invariant.clock.advance(t)
    return [*invariant.suspicions.due(), *invariant.obligations.due(), *invariant.end(t)]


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
