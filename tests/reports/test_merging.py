"""`abeyance report` makes one run of a run's shards."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
from typer.testing import CliRunner

from abeyance import paths
from abeyance.cli import app
from abeyance.reporting.shards import Shard


@pytest.fixture
def shard(save):
    def shard_(index, story, name="", plan="p", **stored):
        stored = {"totals": {("s", "core"): 2}, "shard": Shard(index, 2, plan)} | stored
        command = f"abeyance run s --shard {index}/2 --durations 'my times'"
        folder = save({f"test_{index}": story}, f"results/{name or index}", command=command, **stored)
        case = f'<testsuite tests="1" failures="0"><testcase name="test_{index}"/></testsuite>'
        (folder / "junit.xml").write_text(f"<testsuites>{case}</testsuites>")
        return folder

    return shard_


def report(place, out):
    return CliRunner().invoke(app, ["report", str(place), "--out", str(out)])


def merged(out):
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    return json.loads((out / "conformance.json").read_text()), [(each.get("name"), len(each)) for each in cases]


@pytest.mark.parametrize("place", ["merged", "results/merged", "results"])
def test_shards_become_a_run_that_stands_by_itself(shard, good, tmp_path, place):
    shard(1, good), shard(2, good)
    out = tmp_path / place
    for _ in range(2):
        assert report(tmp_path / "results", out).exit_code == 0
        whole, cases = merged(out)
        assert cases == [("test_1", 0), ("test_2", 0)]
    jsonschema.validate(whole, json.loads((paths.DATA / "docs/conformance.schema.json").read_text()))
    assert (whole["command"], whole["shard"], whole["answer"]["totals"]) == ("abeyance run s", None, "2 passed")
    assert whole["suites"]["s"]["core"]["result"] == "success"
    assert CliRunner().invoke(app, ["check", str(out)]).exit_code == 0


def test_neither_file_is_green_while_a_shard_is_missing(shard, good, tmp_path):
    report(shard(1, good, totals={("s", "core"): 1}), tmp_path / "merged")
    whole, cases = merged(tmp_path / "merged")
    assert (whole["answer"]["status"], whole["complete"]) == (3, False)
    assert whole["suites"]["s"]["core"]["result"] == "partial"
    assert cases[1] == ("shard 2/2 is missing, was cut short, or ran with other settings", 1)


def test_second_attempt_at_a_shard_does_not_hide_the_firsts_failure(shard, good, bad, tmp_path):
    shard(1, good), shard(2, bad, "first", complete=False), shard(2, good)
    report(tmp_path / "results", tmp_path / "merged")
    whole, cases = merged(tmp_path / "merged")
    assert (whole["answer"]["status"], len(whole["scenarios"])) == (1, 2)
    assert cases[2] == ("first is left out; it was failed: 1 failed", 1)


def test_earlier_merge_does_not_outlive_a_page_of_other_runs(shard, good, tmp_path):
    shard(1, good), shard(2, good)
    report(tmp_path / "results", tmp_path / "merged")
    shard(2, good, "other", plan="q")
    assert report(tmp_path / "results", tmp_path / "merged").exit_code == 3
    assert [each.name for each in (tmp_path / "merged").glob("[!.]*")] == ["index.html"]


def test_another_runs_results_are_not_replaced(shard, save, good, tmp_path):
    shard(1, good), shard(2, good)
    before = ((other := save({"test_it": good})) / "conformance.json").read_text()
    assert "holds a run" in str(report(tmp_path / "results", other).exception)
    assert (other / "conformance.json").read_text() == before


def test_damaged_junit_is_named(shard, good, tmp_path):
    (shard(1, good) / "junit.xml").write_text("<testsuites")
    assert "1/junit.xml: unclosed token" in str(report(tmp_path / "results", tmp_path / "merged").exception)
