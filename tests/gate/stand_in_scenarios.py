"""A stand-in for scenarios, copied into a user's folder: it starts no cluster, and each verdict is made up."""

import pytest

from abeyance import core
from abeyance.history import Violation
from abeyance.judge import Judgement
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.rounds import round_of
from abeyance.plugin.verdicts import ATTEMPT


@pytest.fixture
def abeyance_session(request):
    """Returns a function that breaks a claim in these rounds of each side. Round 0 is the first run."""
    item = request.node

    def breaks(*, tested, baseline):
        rounds = baseline if item.config.stash[SETTINGS].use else tested
        if (round_of(item).number if "[round-" in item.name else 0) in rounds:
            item.stash[ATTEMPT].judgement = Judgement([Violation(1.0, "never", "Job job-1 has a pod", "it had")])

    return breaks


@core
def test_sound(abeyance_session):
    pass


def test_race(abeyance_session):
    abeyance_session(tested=[0, 2], baseline=[4])


def test_once(abeyance_session):
    abeyance_session(tested=[0], baseline=[])


@core
def test_not_run(abeyance_session, request):
    request.node.stash[ATTEMPT].judgement = Judgement(not_run="not here")
