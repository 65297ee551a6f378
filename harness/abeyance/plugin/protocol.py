"""Running one scenario: set-up, call and teardown, as pytest would, but with the reports held back.

Teardown joins the history, and pytest calls a failure there an error. So the call's report waits, and a violation that
teardown shows becomes its outcome.
"""

from typing import Any, Literal

import pytest

from abeyance.plugin.debugging import after_failure
from abeyance.plugin.selection import PLAN


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if PLAN not in item.stash:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = [_phase(item, "setup")]
    if reports[0].passed and not item.config.getoption("setuponly", False):
        reports.append(_phase(item, "call"))
    after_failure(item, reports[-1], last=nextitem is None)
    stopping = item.session.shouldfail or item.session.shouldstop
    reports.append(_phase(item, "teardown", nextitem=None if stopping else nextitem))
    if isinstance(item, pytest.Function):
        item.funcargs = {}
    call, teardown = vars(reports[-2]), vars(reports[-1])
    if call["when"] == "call" and teardown.pop("abeyance_violation", False):
        call.pop("wasxfail", None)
        call |= {key: teardown.pop(key) for key in ("outcome", "longrepr", "wasxfail") if key in teardown}
        call["abeyance_silent"] = False
        teardown |= {"outcome": "passed", "longrepr": None}
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _phase(item: pytest.Item, when: Literal["setup", "call", "teardown"], **more: Any) -> pytest.TestReport:
    hook = getattr(item.ihook, f"pytest_runtest_{when}")
    call = pytest.CallInfo.from_call(lambda: hook(item=item, **more), when, (pytest.exit.Exception, KeyboardInterrupt))
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    return report
