"""A claim that holds only for a brief loss of a worker, against stand-ins for the clusters and the link."""

from unittest.mock import MagicMock

import pytest

from abeyance.errors import Inconclusive
from abeyance.history import Line
from abeyance.scenario.findings import Broken, Findings
from abeyance.systems.multikueue.scenario.worker import Worker

CUT_AT = 20


def break_claim(check, at, *, cut=True):
    """The claim broke at time `at`, and is judged long after."""
    stand_in = MagicMock()
    stand_in.name = "worker-1"
    stand_in.session.recording.now = lambda: CUT_AT
    findings = stand_in.session.findings = Findings(stand_in.session.recording, lambda: None)
    worker = Worker(stand_in, MagicMock())
    worker._link = MagicMock()
    if cut:
        with worker.cut():
            pass
    stand_in.session.recording.now = lambda: 100
    with worker.lost_for_under(10), findings.claiming("never sent back"):
        raise Broken(check, "sent back", "", [Line(1, "Job one", "created"), Line(at, "Job one", "sent back")])


def test_break_within_the_promised_time_fails():
    with pytest.raises(Broken):
        break_claim("never", CUT_AT + 9.9)


def test_break_after_the_promised_time_is_inconclusive():
    with pytest.raises(Inconclusive, match=r"promised for 10 s after a cut, .* worker-1 again after 10\.2 s"):
        break_claim("never", CUT_AT + 10.2)


def test_expired_wait_is_not_excused():
    with pytest.raises(Broken):
        break_claim("eventually", CUT_AT + 30)


def test_nothing_is_excused_without_a_cut():
    with pytest.raises(Broken):
        break_claim("never", CUT_AT + 30, cut=False)
