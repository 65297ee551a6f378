"""Exploring the real Kueue, with a generator and an invariant that are written to fail."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.live

TINY = ("--extension", Path(__file__).with_name("probes") / "tiny.py")


def test_failure_is_grouped_shrunk_and_replayed(keeper):
    ran = keeper.abeyance("explore", "tiny", "--seed", 1, "--count", 4, "--shrink", "15s", *TINY)
    assert ran.status == 1, ran.output
    assert re.findall(r"cause \d: (.*)", ran.output) == ["2 failed, in programs 1, 4"]
    assert "4 refused: patch:" in ran.output
    assert len(ran.results["test_program[tiny-1-4]"]["shrunk"]["steps"]) < 12
    again = keeper.abeyance("run", ran.out / "found/test_nothing_wide_1_1.py", *TINY)
    assert (again.status, "FAILED  nothing-wide" in again.output) == (1, True), again.output


def test_restart_at_rest_passes(keeper):
    ran = keeper.abeyance("explore", "tiny", "--seed", 1, "--only", 11, *TINY)
    assert (ran.status, "restarts at rest: 1" in ran.output) == (0, True), ran.output
