"""A hunt or an exploration under way: when it ends, and which histories it keeps."""

import hashlib
import time
from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import allure
import allure_commons
import pytest
from allure_commons.logger import AllureFileLogger

from abeyance.history import Note
from abeyance.judge import Verdict
from abeyance.plugin.lifecycle import LIFECYCLE
from abeyance.plugin.options import EXTENT, OUT, SETTINGS
from abeyance.plugin.rounds import ROUND
from abeyance.plugin.selection import PLAN
from abeyance.plugin.verdicts import ATTEMPT
from abeyance.reporting.hunt import RoundResult, cause

#: Of each scenario, by each worker. A history that did not pass is always kept.
_PASSES_KEPT = 10


class Rounds:
    """Where rounds run. Workers tell each other what has ended through files in the run's folder."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._extent = config, config.stash[EXTENT]
        self._passes: Counter[str] = Counter()
        self._weights: dict[int, float] = {}
        self._muted = ExitStack()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._weights = {it.stash[PLAN].group: it.stash[ROUND].weight for it in session.items if ROUND in it.stash}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        # The time runs from here, so starting clusters uses none of it.
        if ROUND in item.stash and not (began := self._began(item)).exists():
            began.touch()
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        """A round that is no longer wanted leaves no trace."""
        self._muted.close()
        if ROUND not in item.stash or not self._over(item):
            return None
        # What the last round left set up for this one. Other plugins' teardown expects a test that has been set up.
        runner: Any = self._config.pluginmanager.get_plugin("runner")
        runner.pytest_runtest_teardown(item=item, nextitem=nextitem)
        # Allure would list the round as skipped, once this has returned.
        writers = allure_commons.plugin_manager
        for writer in [each for each in writers.get_plugins() if isinstance(each, AllureFileLogger)]:
            self._muted.callback(writers.register, writers.unregister(writer))
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with self._muted:
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        if ROUND in item.stash:  # Else Allure takes rounds for retries, and shows the last one's verdict.
            allure.dynamic.parameter("round", item.stash[ROUND].number)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if ROUND in item.stash:
            extra: dict[str, Any] = vars(report)
            extra["abeyance_round"] = (
                asdict(self._end(item, extra["abeyance"]["result"])) if "abeyance" in extra else {}
            )
        return report

    def _end(self, item: pytest.Item, result: dict[str, Any]) -> RoundResult:
        round_, attempt, verdict = item.stash[ROUND], item.stash[ATTEMPT], result["verdict"]
        scenario = round_.scenario.nodeid
        strict = self._config.stash[SETTINGS].strict
        if self._extent.until_failure and (verdict == Verdict.FAILED or (strict and verdict == Verdict.KNOWN_DEFECT)):
            (self._folder / "failed").touch()
        if verdict == Verdict.NOT_RUN or (verdict == Verdict.INCONCLUSIVE and not attempt.session):
            self._futile(item).touch()
        self._passes[round_.series] += verdict == Verdict.PASSED
        if verdict == Verdict.PASSED and result["history"] and self._passes[round_.series] > _PASSES_KEPT:
            (self._config.stash[OUT] / result["history"]).unlink(missing_ok=True)
            result["history"] = ""
        records = attempt.session.recording.records if attempt.session else []
        faults = (each.data for each in records if isinstance(each, Note) and each.what == "fault")
        jolts = dict(Counter(each["kind"] for each in faults if "shake" in each))
        why = cause(attempt.conclude(None))
        return RoundResult(scenario, round_.number, verdict, why, result["text"], result["history"], jolts)

    def _over(self, item: pytest.Item) -> bool:
        if (self._folder / "failed").exists() or self._futile(item).exists():
            return True
        # Each environment has its share of the time, and each scenario has its first round.
        if not (self._extent.seconds and item.stash[ROUND].number > 1 and (began := self._began(item)).exists()):
            return False
        share = self._weights[item.stash[PLAN].group] / sum(self._weights.values())
        return time.time() - began.stat().st_mtime > self._extent.seconds * share

    def _began(self, item: pytest.Item) -> Path:
        return self._folder / f"began-{item.stash[PLAN].group}"

    def _futile(self, item: pytest.Item) -> Path:
        """Exists once the scenario has turned out not to run here, or its clusters not to start."""
        return self._folder / hashlib.sha256(item.stash[ROUND].series.encode()).hexdigest()

    @cached_property
    def _folder(self) -> Path:
        folder = self._config.stash[LIFECYCLE].run.folder / "hunt"
        folder.mkdir(exist_ok=True)
        return folder
