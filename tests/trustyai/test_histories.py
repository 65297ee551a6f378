"""Histories of real operators, judged again."""

import pytest

from abeyance import paths
from abeyance.history import read
from abeyance.judge import Verdict, judge

HISTORIES = paths.FIXTURES / "histories" / "trustyai"


@pytest.mark.parametrize("path", sorted(HISTORIES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_shows_what_its_name_says(path):
    """A name is VERSION-WHAT, where WHAT ends in the id of the defect that it shows, if it shows one."""
    defect = path.stem.rpartition("-")[2]
    judgement = judge(read(path))
    if defect.startswith("T"):
        assert (judgement.verdict, {each.id for each, _ in judgement.excused}) == (Verdict.KNOWN_DEFECT, {defect})
        assert judge(read(path), defects=()).verdict is Verdict.FAILED
    else:
        assert judgement.verdict is Verdict.PASSED


def test_check_shows_the_bug_and_its_cause(user):
    assert user.abeyance("check", "--strict", HISTORIES / "v1.28.0-suspended.jsonl").status == 0

    ran = user.abeyance("check", "--strict", HISTORIES / "v1.32.0-suspended-T1.jsonl")
    assert ran.status == 1
    assert "was suspended throughout, yet:" in ran.output
    assert "hint: the operator runs without JOB_MGR (--enable-services TAS,LMES)" in ran.output
