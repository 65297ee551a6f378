"""Judging each scenario, and saying its verdict in pytest's terms.

Whatever a scenario raises goes into its history, and the history alone decides. pytest has an "error" only in set-up
and teardown, so a scenario that turns out inconclusive in its body reports that at teardown, and its call is silent.
"""

import inspect
import os
import threading
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import allure
import pytest

from abeyance import paths
from abeyance.environments.crashes import CrashedAtStart
from abeyance.environments.failures import AlreadyReported
from abeyance.errors import AbeyanceError, Inconclusive, InputError, NotRun
from abeyance.history import ClusterInfo, Header
from abeyance.judge import Judgement, Verdict
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.rounds import round_of
from abeyance.plugin.selection import PLAN, SHARD, TOTALS
from abeyance.recorder.echoes import Echoes
from abeyance.reporting import Result, printable
from abeyance.reporting.output import history_path
from abeyance.reporting.table import Cell
from abeyance.scenario.findings import Broken, Recorded
from abeyance.scenario.origin import Origin
from abeyance.scenario.session import Session
from abeyance.scrub import scrub

_OUTCOMES = (Exception, Broken, pytest.fail.Exception, pytest.skip.Exception, BaseExceptionGroup)
_HARNESS = Path(paths.__file__).parent
_ATTACHED_LOG = 1_000_000


@dataclass
class Attempt:
    """One scenario on its way to a verdict."""

    session: Session | None = None
    judgement: Judgement | None = None
    #: Whether it has a verdict that pytest has not been told of yet.
    untold: bool = False
    bad_input: bool = False
    #: Its set-up failed as an earlier scenario's did.
    repeated: bool = False
    #: What was being installed when an operator crashed in set-up.
    clusters: dict[str, ClusterInfo] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    #: What the scenario adds to its result: its column of the run's table, and what is worth saying.
    cells: list[Cell] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    #: What stopped it, as it was raised. Kept for the debugger only.
    error: BaseException | None = None
    #: Whether its objects are to stay.
    keep: bool = False

    def conclude(self, error: BaseException | None) -> Judgement:
        if self.session and not self.judgement:
            if error:
                self.session.report(error)
            self.judgement = self.session.conclude()
            if self.judgement.verdict is not Verdict.PASSED:
                self._keep_operators_logs()
                for name, cluster in self.session.clusters.items():
                    self.logs |= {f"pod {pod} on {name}": log for pod, log in cluster.pod_logs().items()}
        self.judgement = self.judgement or Judgement()
        return self.judgement

    def close(self) -> None:
        """Teardown. Without a verdict, as after Ctrl-C, the history stays cut off and the objects go with the run."""
        if self.session:
            self.session.close(keep=self.keep)
            self.reconsider()

    def reconsider(self) -> None:
        if self.session and self.judgement:
            earlier, self.judgement = self.judgement, self.session.reconsider(self.judgement)
            self.untold |= _found(self.judgement) != _found(earlier)
            if len(self.judgement.violations) > len(earlier.violations):
                self._keep_operators_logs()

    def _keep_operators_logs(self) -> None:
        operators = self.session.operators.values() if self.session else ()
        self.logs |= {f"{each.component} on {each.cluster}": each.log() for each in operators}


def _found(judgement: Judgement) -> object:
    return judgement.violations, judgement.excused, judgement.doubts


ATTEMPT = pytest.StashKey[Attempt]()


def origin(item: pytest.Item) -> Origin:
    here = item.config.invocation_params.dir
    elsewhere = item.path.is_relative_to(paths.SUITES) and not item.path.is_relative_to(here)
    shown = os.path.relpath(item.path, paths.SUITES.parent if elsewhere else here)
    return Origin(item.path, shown, (inspect.getdoc(getattr(item, "function", None)) or "").partition("\n")[0])


def again(item: pytest.Item) -> str:
    """The command that runs this scenario again, with every setting that is not a default."""
    settings, scenario = item.config.stash[SETTINGS], round_of(item).scenario
    if own := [str(mark.kwargs["again"]) for mark in item.iter_markers("abeyance") if "again" in mark.kwargs]:
        return own[0]
    if dice := round_of(item).dice:
        settings = settings.model_copy(update={"seed": dice.seed})
    if item.path.is_relative_to(paths.SUITES):
        return settings.command("run", item.stash[PLAN].suite, "-k", scenario.name)
    file = os.path.relpath(item.path, item.config.invocation_params.dir)
    return settings.command("run", f"{file}::{scenario.nodeid.partition('::')[2]}")


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    if PLAN not in item.stash:
        return (yield)
    item.stash[ATTEMPT] = attempt = Attempt()
    try:
        return (yield)
    except _OUTCOMES as error:
        cause = _stopped_by(error, item, attempt)
    judgement = attempt.conclude(cause)
    if not attempt.session and isinstance(cause, NotRun):
        judgement.not_run = str(cause)
    elif isinstance(cause, CrashedAtStart):
        attempt.repeated, attempt.clusters = cause.repeated, cause.clusters
        judgement.violations.append(cause.violation)
    elif not attempt.session:
        attempt.repeated = isinstance(cause, AlreadyReported)
        judgement.doubts.append(str(cause))
    return _tell(item, attempt)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if PLAN not in item.stash:
        return (yield)
    attempt, cause = item.stash[ATTEMPT], None
    try:
        with _hearing_threads(item, attempt):
            yield
    except _OUTCOMES as error:
        cause = _stopped_by(error, item, attempt)
    if attempt.conclude(cause).verdict is Verdict.INCONCLUSIVE:
        attempt.untold = True
        return None
    return _tell(item, attempt)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    attempt = item.stash.get(ATTEMPT, None)
    if not attempt:
        return (yield)
    told = attempt.judgement.violations[:] if attempt.judgement and not attempt.untold else []
    try:
        yield
    except _OUTCOMES as errors:
        for error in _each_of(errors):
            cause = _in_our_terms(error, item)
            doubt = Inconclusive(f"teardown failed: {cause}")
            if attempt.session and isinstance(error, Broken | Recorded):
                attempt.session.findings.add(error)
            elif attempt.session:
                attempt.session.findings.add(doubt)
            elif attempt.judgement:
                attempt.judgement.doubts.append(str(doubt))
                attempt.untold = True
        attempt.reconsider()
    if attempt.judgement and attempt.untold:
        if told and len(attempt.judgement.violations) == len(told) and attempt.judgement.doubts:
            raise Inconclusive(attempt.judgement.doubts[-1])
        _tell(item, attempt)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    attempt = item.stash.get(ATTEMPT, None)
    if attempt and attempt.judgement:
        if call.excinfo and call.excinfo.errisinstance(Inconclusive):
            report.longrepr = str(call.excinfo.value)
        # xdist carries plain attributes of a report to the controlling process.
        extra: dict[str, Any] = vars(report)
        extra["abeyance_silent"] = report.when == "call" and attempt.untold
        extra["abeyance_repeated"] = attempt.repeated
        if report.when != "setup":  # Set-up is mostly waiting for clusters, and for a turn.
            attempt.seconds += report.duration
        if report.when == "teardown":
            extra["abeyance_violation"] = bool(call.excinfo and call.excinfo.errisinstance(pytest.fail.Exception))
            totals = [[*key, count] for key, count in item.config.stash[TOTALS].items()]
            extra["abeyance"] = {
                "result": asdict(result_of(item, attempt)),
                "bad_input": attempt.bad_input,
                "totals": totals,
                "shard": asdict(item.config.stash[SHARD]) if SHARD in item.config.stash else None,
            }
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    return ("", "", "") if getattr(report, "abeyance_silent", False) else None


def result_of(item: pytest.Item, attempt: Attempt) -> Result:
    plan, session = item.stash[PLAN], attempt.session
    header = session.recording.header if session else Header(item.nodeid, attempt.clusters, again=again(item))
    history = history_path(item.nodeid) if session else ""
    result = Result.of(attempt.conclude(None), header, suite=plan.suite, profile=plan.profile, history=history)
    result = replace(result, cells=attempt.cells, notices=[*result.notices, *map(printable, attempt.notices)])
    # A round's header names its scenario.
    return replace(result, id=item.nodeid, seconds=round(attempt.seconds, 1))


def _tell(item: pytest.Item, attempt: Attempt) -> None:
    """Raise what pytest takes the verdict from."""
    result = result_of(item, attempt)
    if result.verdict == Verdict.PASSED:
        return
    if result.verdict == Verdict.NOT_RUN:
        pytest.skip(result.headline)
    if attempt.session:
        allure.attach.file(attempt.session.recording.path, name="history", extension="jsonl")
        echoes = Echoes.of_all(attempt.session.lease.backend.folder)
        for name, log in attempt.logs.items():
            allure.attach(
                scrub(echoes.remove(log[-_ATTACHED_LOG:])),
                name=f"log of {name}",
                attachment_type=allure.attachment_type.TEXT,
            )
    if result.verdict == Verdict.KNOWN_DEFECT and not item.config.stash[SETTINGS].strict:
        pytest.xfail(result.headline)
    if result.verdict == Verdict.INCONCLUSIVE:
        raise Inconclusive(result.text)  # To Allure, anything but a failed assertion is "broken".
    pytest.fail(result.text, pytrace=False)


@contextmanager
def _hearing_threads(item: pytest.Item, attempt: Attempt) -> Iterator[None]:
    """An error that ends a thread counts as if the scenario had raised it. To pytest it is only a warning."""
    usual = threading.excepthook

    def hear(ending: threading.ExceptHookArgs) -> None:
        if attempt.session and isinstance(ending.exc_value, _OUTCOMES):
            attempt.session.report(_in_our_terms(ending.exc_value, item))
        else:
            usual(ending)

    threading.excepthook = hear
    try:
        yield
    finally:
        threading.excepthook = usual


def _each_of(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [each for part in error.exceptions for each in _each_of(part)]
    return [error]


def _stopped_by(error: BaseException, item: pytest.Item, attempt: Attempt) -> BaseException:
    attempt.error = error if item.config.getoption("usepdb", False) else None
    attempt.bad_input = isinstance(error, InputError)
    if isinstance(error, pytest.exit.Exception):
        item.session.shouldfail = error.msg
        return Inconclusive(f"the scenario was stopped: {error.msg}")
    return _in_our_terms(error, item)


def _in_our_terms(error: BaseException, item: pytest.Item) -> BaseException:
    if isinstance(error, Broken | AbeyanceError):
        return error
    ours = _translated(error, item)
    ours.__cause__ = error
    return ours


def _translated(error: BaseException, item: pytest.Item) -> BaseException:
    if isinstance(error, pytest.skip.Exception):
        return NotRun(error.msg or "skipped")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename) == item.path]
    in_harness = bool(frames) and Path(frames[-1].filename).is_relative_to(_HARNESS)
    if isinstance(error, AssertionError | pytest.fail.Exception) and own and not in_harness:
        where = f"at {item.path.name}, line {own[-1].lineno}"
        return Broken("assert", (own[-1].line or "").removeprefix("assert "), f"{where}: {error}")
    # A mistake in the scenario or in the harness says nothing of the operator, and its traceback is what is wanted.
    shown = frames[frames.index(own[0]) :] if own else frames[-6:]
    places = "".join(f"\n  {Path(frame.filename).name}, line {frame.lineno}: {frame.line}" for frame in shown)
    return AbeyanceError(f"the scenario raised {type(error).__name__}: {error}{places}")
