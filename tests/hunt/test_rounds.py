"""How a hunt repeats and ends. The scenarios here are stand-ins that use no cluster and are told their verdicts."""

import json
import re
import sys

import pytest

STAND_INS = """
import pytest
from abeyance.errors import NotRun
from abeyance.history import Violation
from abeyance.judge import Judgement
from abeyance.plugin.rounds import round_of
from abeyance.plugin.verdicts import ATTEMPT

@pytest.fixture
def abeyance_session(request):
    def fail(claim):
        request.node.stash[ATTEMPT].judgement = Judgement([Violation(0, "never", claim, "it came about")])
    return round_of(request.node).number, fail

@pytest.fixture
def lacking():
    raise NotRun("the backend lacks it")

def test_flaky(abeyance_session):
    number, fail = abeyance_session
    if number % 3 == 0:
        fail("Job job-2 runs" if number == 6 else f"Pod ab-00000{number % 10}-job-1 is gone")

@pytest.mark.parametrize("size", [1, 2])
def test_sound(abeyance_session, size):
    assert size in (1, 2)

def test_unfit(abeyance_session, lacking):
    pass
"""


@pytest.fixture
def hunt(user):
    (user.folder / "test_stand_ins.py").write_text(STAND_INS)
    return lambda *words: user.abeyance("hunt", "test_stand_ins.py", *words)


def test_failures_are_counted_and_each_cause_is_told_once(hunt):
    ran = hunt("-k", "flaky or test_sound[2] or unfit", "--count", 10, "-n", 2)
    assert ran.status == 1, ran.output
    assert "test_flaky: 3 of 10 rounds failed: 30.0% (95% interval 10.8% to 60.3%)" in ran.output
    assert "test_sound[2]: 0 of 10 rounds failed" in ran.output
    assert re.findall(r"cause \d: (\d failed.*)", ran.output) == ["2 failed, in rounds 3, 9", "1 failed, in round 6"]
    assert ran.output.count("FAILED  never") == 2
    assert len(ran.named("test_unfit")) <= 2  # One for each worker at most.

    # The last round passed, and no report takes that for a retry.
    assert (ran.out / "junit.xml").read_text().count("<failure") == 3
    allure = [json.loads(each.read_text()) for each in (ran.out / "allure-results").glob("*-result.json")]
    assert len({each["historyId"] for each in allure}) == len(ran.results)


def test_hunt_until_failure_ends_there(hunt):
    ran = hunt("-k", "flaky", "--until-failure", "--count", 50, "-n", 0)
    assert [each["verdict"] for each in ran.results.values()] == ["passed", "passed", "failed"], ran.output


def test_each_round_names_its_own_seed(hunt):
    ran = hunt("-k", "flaky", "--count", 3, "--seed", 0, "-n", 0)
    assert "again: abeyance run test_stand_ins.py::test_flaky --seed 2" in ran.output


def test_plain_pytest_hunts_for_a_time(hunt, user):
    options = ["--abeyance-time=0.000001s", "--abeyance-count=200", "--abeyance-shake", "--abeyance-out=out"]
    command = [sys.executable, "-m", "pytest", "-p", "abeyance.plugin", "test_stand_ins.py", "-ksound", "-n2", *options]
    ran = user.execute(command, user.folder / "out")
    assert ran.status == 0, ran.output
    assert {"test_sound[1][round-1]", "test_sound[2][round-1]"} <= set(ran.results)
    assert len(ran.results) < 400
    assert re.search(r"shaking from seed (\d+)\n(?s:.*)seed: \1;", ran.output)


def test_workers_shake_from_the_printed_seed(hunt):
    ran = hunt("-k", "flaky", "--count", 3, "--shake", "-n", 2)
    seed = int(re.search(r"shaking from seed (\d+)", ran.output)[1])
    assert ran.results["test_flaky[round-3]"]["text"].endswith(f"--seed {seed + 2}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "say what to repeat"),
        (["-k", "x", "--count", "0"], "--count 0: expected a whole number"),
        (["-k", "x", "--time", "soon"], "--time soon: expected a length of time"),
        (["-k", "x", "--seed", "lucky"], "seed: Input should be a valid integer"),
    ],
)
def test_bad_usage(user, words, message):
    ran = user.abeyance("hunt", *words)
    assert (ran.status, message in ran.output) == (2, True), ran.output
