"""Dividing a run. The scenarios here are stand-ins that use no cluster."""

import json
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import User

from abeyance import paths
from abeyance.plugin.shard import DURATIONS, Share, Work
from abeyance.reporting.shards import Shard, divide, missing_shards

STAND_INS = """
import pytest

@pytest.fixture
def abeyance_session():
    pass

@pytest.mark.parametrize("number", range(5))
def test_it(abeyance_session, number):
    assert number < 5
"""


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=20), st.integers(1, 6))
def test_shards_are_unbroken_stretches_and_none_is_far_over_its_share(weights, count):
    shards = divide(weights, count)
    assert shards == sorted(shards)
    assert set(shards) == set(range(1, min(count, len(weights)) + 1))
    heaviest = max(sum(w for w, shard in zip(weights, shards, strict=True) if shard == each) for each in shards)
    assert heaviest <= sum(weights) / count + max(weights)


def test_slow_scenario_gets_a_shard_to_itself():
    work = [Work(name, alone=True, first_in_environment=False) for name in "abcd"]
    assert Share(1, 2, {"a": 9, "b": 1, "c": 1}).take(work, [])[1] == {"a"}
    assert Share(1, 2, {}).take(work, [])[1] == {"a", "b"}


def test_shard_that_was_cut_short_or_is_of_another_run_fills_no_gap():
    first, second = Shard(1, 2, "p"), Shard(2, 2, "p")
    assert not list(missing_shards([(first, True), (second, False), (second, True)]))
    assert "shard 2/2 is missing" in next(missing_shards([(first, True), (first, True), (second, False)]))
    assert len(list(missing_shards([(first, True), (Shard(2, 2, "q"), True)]))) == 2


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    someone = User(tmp_path_factory.mktemp("team"))
    (someone.folder / "test_own.py").write_text(STAND_INS)
    someone.shards = [someone.abeyance("run", "test_own.py", "--shard", f"{n}/2", "-n", n) for n in (1, 2)]
    return someone


def test_each_scenario_runs_in_one_shard(team):
    assert [each.status for each in team.shards] == [0, 0], team.shards
    assert [name for each in team.shards for name in each.results] == [f"test_it[{n}]" for n in range(5)]
    report = json.loads((team.shards[1].out / "conformance.json").read_text())
    jsonschema.validate(report, json.loads((paths.DATA / "docs" / "conformance.schema.json").read_text()))
    assert report["command"] == "abeyance run test_own.py --shard 2/2 -n 2"


def test_report_notices_a_missing_shard(team):
    first, second = (each.out for each in team.shards)
    assert team.abeyance("report", first, second, "--out", "whole").status == 0
    ran = team.abeyance("report", first, "--out", "half")
    assert (ran.status, "shard 2/2 is missing" in ran.output) == (3, True)
    assert "shard 2/2 is missing" in (team.folder / "half" / "index.html").read_text()


def test_users_own_durations_move_the_cut(team):
    report = json.loads((team.shards[1].out / "conformance.json").read_text())
    report["scenarios"][-1]["seconds"] = 1000
    (team.folder / "slow.json").write_text(json.dumps(report))
    ran = team.abeyance("run", "test_own.py", "--shard", "2/2", "--durations", "slow.json", "-n0")
    assert list(ran.results) == ["test_it[4]"] != list(team.shards[1].results)


@pytest.mark.parametrize("options", [["--shard", "0/2"], ["--shard", "3/2"], ["--shard", ""], ["--durations", "."]])
def test_bad_usage(user, options):
    ran = user.abeyance("run", "kueue", *options)
    assert (ran.status, options[0] in ran.output) == (2, True), ran.output


def test_recorded_durations_name_real_scenarios(user):
    listed = user.execute([sys.executable, "-m", "pytest", "--collect-only", "-q"], None, cwd=paths.DATA)
    recorded = set(json.loads(DURATIONS.read_text()))
    assert recorded
    assert recorded <= set(listed.output.splitlines())
