"""The `own_queues` fixture."""

from typing import TYPE_CHECKING

import pytest

from abeyance.errors import NotRun
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.verdicts import ATTEMPT
from abeyance.systems.queues import Queues

if TYPE_CHECKING:
    from abeyance.scenario.session import Session
    from abeyance.systems.queues.given import Given
    from abeyance.systems.queues.scenario.survey import Survey


@pytest.fixture
def abeyance_given_queues(request: pytest.FixtureRequest) -> "Given":
    from abeyance.systems.queues.given import NOT_GIVEN, given

    if not Queues.of(settings := request.config.stash[SETTINGS]):
        raise NotRun(NOT_GIVEN)
    return given(settings)


@pytest.fixture
def own_queues(abeyance_given_queues: "Given", abeyance_session: "Session", request: pytest.FixtureRequest) -> "Survey":
    """The queues of `--queues`. They come first, so that a wrong backend is refused before it is reached."""
    from abeyance.systems.queues.scenario.survey import Survey

    attempt = request.node.stash[ATTEMPT]
    return Survey(abeyance_session, abeyance_given_queues, attempt.cells, attempt.notices)
