"""The bug that pull request 4070 was about would be caught, and a window that never opened does not pass."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.live


def test_old_bug_is_red_and_an_idle_hold_is_inconclusive(user):
    ran = user.abeyance("run", "early_status.py", "-n", "0", cwd=Path(__file__).with_name("probes"))

    played, idle = ran.results["test_status_is_copied_onto_a_held_job"], ran.results["test_hold_refuses_nothing"]
    assert (played["verdict"], idle["verdict"], ran.status) == ("failed", "inconclusive", 1), ran.output
    # With a start time the Job's template is immutable, so Kueue may also be unable to unsuspend it.
    assert {each["check"] for each in played["violations"]} - {"admitted-work-starts"} == {"status-while-suspended"}
    assert "startTime=" in played["text"]
    assert "by the scenario" in played["text"]
    assert "refused nothing" in idle["headline"]
