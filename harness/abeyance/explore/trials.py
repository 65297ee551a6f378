"""Running a shrinker's candidates on the run's clusters. A process records one session at a time."""

import multiprocessing
import signal
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from abeyance.environments import Pool, RunFolder
from abeyance.environments.checks import check_settings
from abeyance.errors import AbeyanceError
from abeyance.explore.causes import failures
from abeyance.explore.playing import Player
from abeyance.explore.program import Program
from abeyance.explore.shrinking import Trial
from abeyance.explore.verb import needs_solitude
from abeyance.history import Violation
from abeyance.judge import Judgement
from abeyance.scenario.findings import Broken
from abeyance.scenario.session import Session
from abeyance.scenario.shake import shaker
from abeyance.scenario.shake.dice import Dice
from abeyance.settings import Settings

#: Whoever runs beside the program that causes one of these is told of it too.
_CONTAGIOUS = ("no-crash", "no-panic")


@dataclass(frozen=True)
class Question:
    """Does a program break this check? None is started after `deadline`, which is by the wall clock."""

    check: str
    deadline: float
    dice: Dice | None = None


def trial_of(player: Player, violations: Sequence[Violation], check: str) -> Trial:
    found = next((each for each in violations if each.check == check), None)
    if not found:
        return Trial(False, player.played)
    lines = [f"  {each.subject}  {each.text}" for each in found.evidence]
    return Trial(True, player.played, "\n".join([found.summary, *lines]), found.t)


class Trials:
    def __init__(self, run: Path, settings: Settings, width: int) -> None:
        self._where = run, settings.model_dump_json()
        ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        self._processes = ProcessPoolExecutor(width, multiprocessing.get_context("spawn"), ignore_interrupts)

    def attempt(self, question: Question, programs: Sequence[Program]) -> list[Trial | None]:
        return list(self._processes.map(partial(_attempt, *self._where, question), programs))

    def close(self) -> None:
        """The programs that are under way end first, so that they leave nothing on the clusters."""
        self._processes.shutdown(cancel_futures=True)


@cache
def _join(run: Path, stored: str) -> tuple[Settings, Pool, RunFolder]:
    check_settings(settings := Settings.model_validate_json(stored))
    return settings, Pool(run, settings, lambda _: None, None), RunFolder(run)


def _attempt(run: Path, stored: str, question: Question, program: Program) -> Trial | None:
    if time.time() > question.deadline:
        return None
    settings, pool, _ = _join(run, stored)
    shaken_alone = bool(question.dice and shaker.needs_solitude(question.dice, settings.backend))
    alone = needs_solitude(program) or question.check in _CONTAGIOUS or shaken_alone
    with (
        suppress(AbeyanceError),
        tempfile.TemporaryDirectory(dir=run) as folder,
        pool.lease(program.setup.environment, alone=alone) as lease,
    ):
        if time.time() > question.deadline:
            return None
        session = Session(lease, "shrinking", Path(folder, "history.jsonl"), again="", dice=question.dice)
        judgement = _judged(session, player := Player(session), program)
        return trial_of(player, failures(judgement, strict=settings.strict), question.check)
    return Trial(False)


def _judged(session: Session, player: Player, program: Program) -> Judgement:
    try:
        try:
            session.open(program.setup.nodes)
            try:
                player.program(program)
            finally:
                player.close()
        except (Exception, Broken) as error:  # A candidate may lack what a verb needs.
            session.report(error)
        judgement = session.conclude()
    finally:
        session.close()
    return session.reconsider(judgement)
