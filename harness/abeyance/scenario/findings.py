"""What goes wrong in a scenario, written into its history where it happens.

An exception may never reach pytest: a thread loses it, and so does `finally: return`. So the history does not wait for
it, and the exception only stops the scenario.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from abeyance.errors import AbeyanceError, Inconclusive, InputError, NotRun
from abeyance.history import Line, Violation
from abeyance.kube import ApiError
from abeyance.recorder.recording import Recording
from abeyance.scenario.origin import Origin

#: Says why a broken claim proves nothing, or returns the empty string.
Proviso = Callable[[Violation], str]


class Broken(BaseException):
    """The system under test broke a claim. Not an Exception, so that a scenario cannot swallow it by accident."""

    def __init__(self, check: str, claim: str, summary: str, lines: Iterable[Line] = (), hint: str = "") -> None:
        super().__init__(f"{check}: {claim}")
        self.violation = partial(Violation, check=check, claim=claim, summary=summary, evidence=tuple(lines), hint=hint)


class Recorded(AbeyanceError):
    """Stands for a Broken in teardown, where pytest would drop the other fixtures' clean-up for a BaseException."""


@dataclass(eq=False)
class _Claim:
    text: str
    #: What stopped it short of an answer.
    error: BaseException | None = None


class Findings:
    def __init__(self, recording: Recording, explain: Callable[[], None]) -> None:
        """`explain` raises the deeper cause of an error if there is one, such as an operator's crash."""
        self._recording, self._explain = recording, explain
        self._lock = threading.RLock()
        self._errors: list[BaseException] = []
        self._doubts: set[str] = set()
        self._open: list[_Claim] = []
        self._provisos: list[Proviso] = []
        self.tearing_down = False
        self.origin: Origin | None = None
        #: Says what else may explain a broken claim.
        self.leads: Callable[[], list[str]] = list

    def report(self, error: BaseException) -> None:
        """Record an error, unless it has been. One made from another names that as its `__cause__`."""
        with self._lock:
            stopped = (error, error.__cause__ or error)
            self._open = [each for each in self._open if each.error not in stopped]
            if not isinstance(error, Broken) and error not in self._errors:
                try:
                    self._explain()
                except (Broken, Inconclusive, Recorded) as cause:
                    self._errors.append(error)
                    error = cause
            self.add(error)

    def add(self, error: BaseException) -> None:
        """As `report`, for an error that has no deeper cause."""
        recording = self._recording
        with self._lock:
            if error in self._errors:
                return
            self._errors.append(error)
            if isinstance(error, Broken):
                recording.add(self._placed(error.violation(recording.now()), error))
            elif isinstance(error, ApiError) and error.refusal and not isinstance(error, InputError):
                summary = f"{error.request} was refused: {error.message}"
                refusal = Violation(recording.now(), "accepted", "a valid write is accepted", summary)
                recording.add(self._placed(refusal, error))
            elif str(error) not in self._doubts:
                self._doubts.add(str(error))
                recording.note("not-run" if isinstance(error, NotRun) else "doubt", str(error))

    def raised(self, error: BaseException) -> BaseException:
        """Record the error, and return what to raise for it."""
        self.add(error)
        if not (self.tearing_down and isinstance(error, Broken)):
            return error
        self._errors.append(stand_in := Recorded(str(error)))
        return stand_in

    @contextmanager
    def claiming(self, text: str) -> Iterator[None]:
        """The block decides a claim. If it does not end well, the scenario cannot pass, whoever catches what."""
        claim = _Claim(text)
        with self._lock:
            self._open.append(claim)
        try:
            yield
        except BaseException as error:
            claim.error = error
            if isinstance(error, Recorded):
                self.report(error)
            if isinstance(error, Broken | Inconclusive) and claim in self._open:
                if isinstance(error, Broken) and error not in self._errors and (doubt := self._excuse(error)):
                    claim.error = Inconclusive(doubt)
                    self.report(claim.error)
                    raise claim.error from None
                self.report(error)
                raise self.raised(error) from None
            if claim not in self._open:  # It was given up, and teardown may be what broke it.
                self._errors.append(error)
            raise
        with self._lock:
            self._open = [each for each in self._open if each is not claim]

    @contextmanager
    def provided(self, proviso: Proviso) -> Iterator[None]:
        """A claim that breaks in the block is inconclusive if `proviso` gives a reason."""
        self._provisos.append(proviso)
        try:
            yield
        finally:
            self._provisos.remove(proviso)

    def give_up(self) -> None:
        """Each claim that has no answer yet is a doubt."""
        with self._lock:
            unanswered, self._open = self._open, []
            for claim in unanswered:
                why = f"it raised {claim.error!r}" if claim.error else "the scenario ended first"
                self.add(Inconclusive(f'"{claim.text}" was never decided: {why}'))

    def _placed(self, violation: Violation, error: BaseException) -> Violation:
        if violation.check == "eventually":
            violation = replace(violation, hint="\n".join(filter(None, [violation.hint, *self.leads()])))
        if not (self.origin and (place := self.origin.place(error))):
            return violation
        return replace(violation, place=place, description=self.origin.description)

    def _excuse(self, broken: Broken) -> str:
        violation = broken.violation(self._recording.now())
        return next(filter(None, (each(violation) for each in self._provisos)), "")
