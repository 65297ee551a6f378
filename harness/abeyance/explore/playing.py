"""Playing steps. A generated program and the scenario that is written from it run the very same code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from abeyance.errors import InputError, unknown
from abeyance.explore.program import Program, Step
from abeyance.explore.verb import Skipped, Stage, verbs
from abeyance.kube import ApiError
from abeyance.scenario.holds import REFUSAL
from abeyance.scenario.session import Session


@dataclass(frozen=True)
class Played:
    """What became of one step."""

    verb: str
    #: When it began, in the history's time.
    t: float
    #: Why it had nothing to act on, or what the API server said against it.
    skipped: str = ""
    refused: str = ""


class Player:
    """The `play` fixture: each verb is a method, and `on=` names a cluster other than the first."""

    def __init__(self, session: Session) -> None:
        self._session, self._stage, self._verbs = session, Stage(session), verbs()
        self.played: list[Played] = []

    def __getattr__(self, verb: str) -> Callable[..., None]:
        if verb not in self._verbs:
            raise AttributeError(unknown("verb", verb, self._verbs))

        def call(*args: Any, on: str = "", **options: Any) -> None:
            # An edit may meet its object in a state that forbids it. With a creation refused, the rest is idle.
            self._play(Step(verb, args, options, on), must=verb == "create")

        return call

    def program(self, program: Program) -> None:
        """It stops at a rest by which an invariant has been broken."""
        for each in (*program.world, *program.steps):
            self._play(each, must=False)
            if each.verb == "rest" and self._session.rest.judge.judgement(so_far=True).violations:
                return

    def close(self) -> None:
        """End the holds and faults that are still in force."""
        self._stage.end_all()

    def _play(self, step: Step, *, must: bool) -> None:
        clusters, t = self._session.clusters, self._session.recording.now()
        if step.on and step.on not in clusters:
            raise InputError(unknown("cluster", step.on, clusters))
        verb = self._verbs[step.verb](self._stage, clusters[step.on or next(iter(clusters))])
        self.played.append(Played(step.verb, t))
        try:
            verb.run(*step.args, **step.options)
        except Skipped as skipped:
            self.played[-1] = Played(step.verb, t, skipped=str(skipped) or "nothing to do")
        except ApiError as error:
            if error.code in (404, 409) or REFUSAL in error.message:
                self.played[-1] = Played(step.verb, t, skipped=error.message)
            elif error.refusal and not must:
                self.played[-1] = Played(step.verb, t, refused=error.message)
                self._session.recording.note("step", f"that was refused: {error.message}", verb.cluster.name)
            else:
                raise
