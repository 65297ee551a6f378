"""The `kind` fixture, and what the contract's scenarios add to a run."""

from collections.abc import Generator

import pytest

from abeyance.errors import NotRun
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.rounds import round_of
from abeyance.plugin.verdicts import ATTEMPT
from abeyance.systems.jobs.parties import Party
from abeyance.systems.jobs.scenario import Submitter
from abeyance.systems.jobs.table import cells
from abeyance.systems.kueue.scenario.admin import KueueAdmin


@pytest.fixture
def kind(request: pytest.FixtureRequest, kueue: KueueAdmin) -> Submitter:
    """For the contract's scenarios: the kind of job that is being tried."""
    return Submitter(request.param[0], kueue)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if (case := _case(item)) and (reason := case[0].why_not_run(case[1], item.config.stash[SETTINGS])):
        raise NotRun(reason)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, object, object]:
    attempt = item.stash.get(ATTEMPT, None)
    if attempt and attempt.judgement and (case := _case(item)):
        attempt.cells[:] = cells(*case, attempt.judgement)
    return (yield)


def _case(item: pytest.Item) -> tuple[Party, str] | None:
    """A user's own scenarios may have a parameter of the same name."""
    case = getattr(getattr(round_of(item).scenario, "callspec", None), "params", {}).get("kind")
    return case if isinstance(case, tuple) and case and isinstance(case[0], Party) else None
