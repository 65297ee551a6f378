"""The `trustyai` fixture, and which of the operator's scenarios apply to the build under test."""

import pytest

from abeyance.artifacts import Source
from abeyance.errors import NotRun
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.selection import PLAN
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.marks import require_unblocked
from abeyance.systems.trustyai.install.build import Build
from abeyance.systems.trustyai.install.component import TrustyAI
from abeyance.systems.trustyai.kinds import JOB_MANAGER, services_on
from abeyance.systems.trustyai.scenario.admin import TrustyAIAdmin


@pytest.fixture
def trustyai(cluster: Cluster) -> TrustyAIAdmin:
    """The TrustyAI operator on the topology's first cluster."""
    return TrustyAIAdmin(cluster)


@pytest.fixture(autouse=True)
def _trustyai_applies(request: pytest.FixtureRequest) -> None:
    item = request.node
    components = item.stash[PLAN].environment.components if PLAN in item.stash else ()
    for wanted in (each for each in components if isinstance(each, TrustyAI)):
        # Before set-up, which the defect may be enough to fail.
        version = Build.of(Source.parse(wanted.name, request.config.stash[SETTINGS].use)).version
        marks = reversed(list(item.iter_markers("abeyance")))
        blockers = [each for mark in marks for each in mark.kwargs.get("blocked_by", ())]
        require_unblocked(item.originalname, blockers, wanted.name, version)

        on = JOB_MANAGER in services_on(request.getfixturevalue("cluster").info)
        if on != bool(wanted.job_manager):
            raise NotRun(f"the operator runs with {JOB_MANAGER} {'on' if on else 'off'}, and this needs the opposite")
