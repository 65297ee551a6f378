"""The end of an exploration, in the controlling process: each cause is shrunk while the clusters are still up."""

import os
import re
import time
from collections.abc import Generator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from abeyance.explore.found import account, write_found
from abeyance.explore.playing import Played
from abeyance.explore.series import Series
from abeyance.explore.shrinking import Attempt, Shrinker, Shrunk, Trial
from abeyance.explore.trials import Question, Trials
from abeyance.explore.writing import as_lines
from abeyance.plugin.lifecycle import LIFECYCLE
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.programs import Numbered
from abeyance.plugin.summary import SUMMARY
from abeyance.reporting import printable
from abeyance.reporting.answer import describe
from abeyance.reporting.exploring import Exercise, exercised, unearned
from abeyance.reporting.hunt import RoundResult, by_cause, rate, shaken, tell_cause
from abeyance.reporting.text import complain
from abeyance.scenario.shake.dice import Dice

#: The causes after these are written out whole.
_SHRUNK = 8
#: A failing try mostly waits out the grace, so more run at once than programs did.
_WIDER, _WIDEST = 2, 8


class Exploration:
    def __init__(self, series: Series, command: str, workers: int, shrink: float) -> None:
        """`shrink` is the seconds for each cause."""
        self._series, self._command, self._shrink = series, command, shrink
        self._width = max(workers, min(workers * _WIDER, _WIDEST)) if workers > 1 else 1
        self._told: dict[int, dict[str, Any]] = {}
        #: What was made of a cause, by the number of the program that stands for it.
        self._written: dict[int, str] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._config, self._summary = session.config, session.config.stash[SUMMARY]
        self._settings = self._config.stash[SETTINGS]
        self._summary.given_command, self._summary.tell_rounds = self._command, self._tell

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if told := getattr(report, "abeyance_program", None):
            self._told[told["number"]] = told

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        shrinkers: dict[int, Shrinker] = {}
        try:
            ended = yield
            self._shrink_all(shrinkers)
            return ended
        finally:  # After Ctrl-C too, each cause is written as far as it has got.
            self._summary.problems += [(3, each) for each in unearned(self._exercises())]
            for alike in self._failing():
                number = alike[0].number
                self._write(alike, (shrinkers.get(number) or self._shrinker(number, lambda _: ())).best)

    def _shrink_all(self, shrinkers: dict[int, Shrinker]) -> None:
        causes = self._failing()[:_SHRUNK] if self._shrink else []
        if not causes:
            return
        with closing(Trials(self._config.stash[LIFECYCLE].run.folder, self._settings, self._width)) as trials:
            # Setup by setup, since a change restarts the operators.
            for first, *_ in sorted(causes, key=lambda alike: self._series.setup(alike[0].number)[0]):
                check, seed = self._told[first.number]["check"], self._settings.seed
                complain(f"shrinking program {first.number}, which broke {check}, for up to {self._shrink:g} s")
                dice = None if seed is None else Dice(seed, first.scenario.rpartition("::")[2])
                question = Question(check, time.time() + self._shrink, dice)
                shrinkers[first.number] = self._shrinker(first.number, partial(trials.attempt, question))
                try:
                    shrinkers[first.number].shrink()
                except BrokenExecutor:
                    complain("shrinking ends here, since one of its processes died")
                    return

    def _shrinker(self, number: int, attempt: Attempt) -> Shrinker:
        told = self._told[number]["trial"]
        trial = Trial(**told | {"played": [Played(**each) for each in told["played"]]})
        return Shrinker(self._series.program(number), trial, attempt, self._width)

    def _write(self, alike: list[RoundResult], shrunk: Shrunk) -> None:
        first, summary = alike[0], self._summary
        told, drawn = self._told[first.number], Numbered(self._series, first.number)
        name = re.sub(r"\W", "_", f"test_{told['check']}_{self._series.seed}_{first.number}")
        tested = describe([each for each in summary.results if each.id == first.scenario])
        title, origin = f"Broken: {told['claim']}", drawn.command(self._settings)
        scenario, report = map(
            _shown, write_found(summary.out, name, shrunk, title=title, origin=origin, tested=tested)
        )
        how = account(shrunk, len(drawn.program.steps))
        # The scenario has another name than the program, so a seed shakes it differently.
        words = ["run", scenario] if self._settings.seed is None else ["hunt", scenario, "--until-failure"]
        replay = self._settings.command(*words)
        self._written[first.number] = f"    {how}\n      replay: {replay}\n      for upstream: {report}"
        shown = {"account": f"Program {first.number}. {how}", "steps": as_lines(shrunk.program), "replay": replay}
        ids = {each.scenario for each in alike}
        summary.results[:] = [replace(each, shrunk=shown) if each.id in ids else each for each in summary.results]

    def _rounds(self) -> list[RoundResult]:
        rounds = sorted(self._summary.rounds, key=lambda each: each.number)
        return [replace(each, cause=self._told.get(each.number, {}).get("cause", each.cause)) for each in rounds]

    def _causes(self) -> list[list[RoundResult]]:
        """The program that stands for each comes first: one that need not be alone, and then the shortest."""

        def cost(each: RoundResult) -> tuple[bool, int]:
            return self._series.alone(each.number), len(
                self._told.get(each.number, {}).get("trial", {}).get("played", ())
            )

        causes = [(min(alike, key=cost), alike) for alike in by_cause(self._rounds())]
        return [[first, *(each for each in alike if each is not first)] for first, alike in causes]

    def _failing(self) -> list[list[RoundResult]]:
        return [alike for alike in self._causes() if "trial" in self._told.get(alike[0].number, {})]

    def _exercises(self) -> list[Exercise]:
        return [Exercise(**each["exercise"]) for each in self._told.values()]

    def _tell(self, folder: Path) -> tuple[str, str]:
        parts = []
        for number, alike in enumerate(self._causes(), 1):
            parts += [tell_cause(number, alike, folder, "program"), self._written.get(alike[0].number, "")]
        parts.append(f"{self._series.suite} from seed {self._series.seed}: {rate(self._rounds(), 'program')}")
        parts += [exercised(self._exercises(), self._series.generator.features), shaken(self._rounds(), "program")]
        return "explore", printable("\n".join(filter(None, parts)))


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
