"""Stopping to look at a failure: `--keep-failed`, `--pdb` and `breakpoint()`."""

import shlex
import sys
import traceback
from collections.abc import Generator
from types import FrameType, TracebackType

import pytest

from abeyance.errors import Inconclusive
from abeyance.judge import Verdict, exit_status
from abeyance.plugin.lifecycle import LIFECYCLE
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.selection import PLAN
from abeyance.plugin.verdicts import ATTEMPT, result_of
from abeyance.scenario.session import Session

#: Where the debugger opens.
_STOPPED = pytest.StashKey[TracebackType]()
#: What to tell the user of the scenario that was kept.
KEPT = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "Stop at the first scenario that fails, and leave its clusters and objects as they are."
    parser.getgroup("abeyance").addoption("--abeyance-keep-failed", action="store_true", help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        sys.breakpointhook = _no_terminal
    elif config.option.abeyance_keep_failed and getattr(config.option, "dist", "no") != "no":
        raise pytest.UsageError("--keep-failed runs one scenario at a time, since another could change the clusters")


def _no_terminal(*_: object, **__: object) -> None:
    raise Inconclusive("breakpoint() has no terminal while scenarios run side by side; give -n 1")


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Keep the scenario's frame. An invariant is judged after it has returned, so no traceback would have it."""
    if PLAN not in pyfuncitem.stash or not pyfuncitem.config.getoption("usepdb", False):
        return (yield)
    frames: list[FrameType] = []
    usual = sys.getprofile()

    def notice(frame: FrameType, *_: object) -> None:
        if (frame.f_code.co_filename, frame.f_code.co_name) == (str(pyfuncitem.path), pyfuncitem.originalname):
            frames.append(frame)
            sys.setprofile(usual)

    sys.setprofile(notice)
    try:
        return (yield)
    finally:
        sys.setprofile(usual)
        for frame in frames:
            pyfuncitem.stash[_STOPPED] = TracebackType(None, frame, frame.f_lasti, frame.f_lineno)


def after_failure(item: pytest.Item, report: pytest.TestReport, *, last: bool) -> None:
    """Before teardown: if the scenario makes the run red, open the debugger and keep its clusters, as was asked."""
    attempt, config = item.stash.get(ATTEMPT, None), item.config
    if not (attempt and attempt.judgement) or attempt.judgement.verdict is Verdict.NOT_RUN:
        return
    if not exit_status([attempt.judgement.verdict], strict=config.stash[SETTINGS].strict):
        return
    if config.option.abeyance_keep_failed and attempt.session:
        attempt.keep = True
        config.stash[LIFECYCLE].run.keep()
        config.stash[KEPT] = _way_in(item.name, attempt.session)
        if not last:
            item.session.shouldfail = "stopping, to keep the clusters as they are"
    if config.getoption("usepdb", False):
        _debug(item, report, attempt.error)


def _debug(item: pytest.Item, report: pytest.TestReport, error: BaseException | None) -> None:
    text = result_of(item, item.stash[ATTEMPT]).text
    place = _up_to_scenario(item, error) or item.stash.get(_STOPPED, None) or getattr(error, "__traceback__", None)

    def fail() -> None:
        raise pytest.fail.Exception(text).with_traceback(place)

    shown = pytest.TestReport(item.nodeid, item.location, {}, "failed", text, report.when, report.sections)
    try:
        item.ihook.pytest_exception_interact(node=item, call=pytest.CallInfo.from_call(fail, "call"), report=shown)
    except pytest.exit.Exception as leaving:  # The scenario keeps its verdict, and is torn down.
        item.session.shouldfail = leaving.msg


def _up_to_scenario(item: pytest.Item, error: BaseException | None) -> TracebackType | None:
    """The error's traceback, as far as its last frame in the scenario's file."""
    steps = list(traceback.walk_tb(error.__traceback__)) if error else []
    own = [at for at, (frame, _) in enumerate(steps) if frame.f_code.co_filename == str(item.path)]
    place = None
    for frame, line in reversed(steps[own[0] : own[-1] + 1] if own else []):
        place = TracebackType(place, frame, frame.f_lasti, line)
    return place


def _way_in(name: str, session: Session) -> str:
    backend = session.lease.backend
    made = [ref.name for each in session.clusters.values() for ref in each.created if ref.kind == "Namespace"]
    lines = [
        f"kept: the clusters and objects of {name}",
        f"export KUBECONFIG={shlex.quote(backend.kubeconfigs())}",
        *([f"contexts: {', '.join(backend.clusters)}"] if len(backend.clusters) > 1 else []),
        f"namespace: {', '.join(dict.fromkeys(made)) or 'none was made'}",
        "clean up: abeyance down",
    ]
    return "\n  ".join(lines)
