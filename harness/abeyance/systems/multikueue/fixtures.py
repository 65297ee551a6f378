"""The fixture of MultiKueue's scenarios."""

import pytest

from abeyance.scenario.marks import require_unblocked
from abeyance.scenario.session import Session
from abeyance.systems.multikueue.scenario.fleet import Fleet


@pytest.fixture
def multikueue(abeyance_session: Session, request: pytest.FixtureRequest) -> Fleet:
    """The manager and its workers. Its `queue()` joins them."""
    fleet, item = Fleet(abeyance_session), request.node
    blockers = [each for mark in item.iter_markers("abeyance") for each in mark.kwargs.get("blocked_by", ())]
    require_unblocked(item.originalname, blockers, "kueue", fleet.kueue.version)
    return fleet
