"""The fixture of MultiKueue's scenarios, and their kinds of job."""

import pytest

from abeyance.plugin.options import SETTINGS
from abeyance.scenario.marks import require_unblocked
from abeyance.scenario.session import Session
from abeyance.systems.multikueue.scenario.fleet import Fleet
from abeyance.systems.multikueue.scenario.kinds import cases


@pytest.fixture
def multikueue(abeyance_session: Session, request: pytest.FixtureRequest) -> Fleet:
    """The manager and its workers. Its `queue()` joins them."""
    fleet, item = Fleet(abeyance_session), request.node
    blockers = [each for mark in item.iter_markers("abeyance") for each in mark.kwargs.get("blocked_by", ())]
    require_unblocked(item.originalname, blockers, "kueue", fleet.kueue.version)
    return fleet


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for mark in (each for each in metafunc.definition.iter_markers("abeyance") if "each_kind" in each.kwargs):
        metafunc.parametrize("build", list(cases(mark.kwargs["each_kind"], metafunc.config.stash[SETTINGS].job_kinds)))
