"""Each way in which a scenario can end, as it reaches the terminal, JUnit, Allure and `abeyance check`."""

import json
import re
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.live

EXPECTED = {
    "test_passes": ("passed", ""),
    "test_holds_credentials": ("passed", ""),
    "test_brief_pod_counts": ("failed", "FAILED  never: Pod pod-1 has a pod"),
    "test_wait_expires": ("failed", "hint: raise the quota"),
    "test_past_state_does_not_satisfy_a_later_wait": ("failed", "FAILED  eventually: Job job-1 is suspended"),
    "test_assertion": ("failed", 'FAILED  assert: cluster.name == "another"'),
    "test_invalid_write": ("failed", "spec.parallelism"),
    "test_refusal_that_does_not_come": ("failed", "cluster main accepted it"),
    "test_witness_was_there_already": ("inconclusive", "is no witness"),
    "test_mistake": ("inconclusive", "return cluster.no_such_thing"),
    "test_exercises_nothing": ("inconclusive", "nothing was exercised"),
    "test_needs_containers": ("not run", "the local backend lacks real containers"),
}


@pytest.fixture(scope="module")
def ran(probe):
    return probe("verdicts.py", "-n", "3")


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict_and_reason(ran, name):
    verdict, reason = EXPECTED[name]
    assert ran.results[name]["verdict"] == verdict, ran.output
    assert reason in ran.results[name]["text"]


def test_a_failure_outranks_inconclusive(ran):
    assert ran.status == 1
    assert "scenarios: 2 passed, 6 failed, 3 inconclusive, 1 not run" in ran.output
    assert re.search(r"6 failed, 2 passed, 1 skipped, 3 errors", ran.output)


def test_failure_tells_the_story_with_no_traceback(ran):
    text = ran.results["test_wait_expires"]["text"]
    assert re.search(r"\+0\.000s +Job job-1 +created, suspend=true +by the scenario", text)
    assert re.search(r"Workload job-job-1-\w+ +QuotaReserved=False \(.*quota.*\) +by kueue-controller-manager", text)
    assert text.endswith("again: abeyance run verdicts.py::test_wait_expires")
    assert text in ran.output
    assert "harness/abeyance" not in ran.output


def test_junit_has_one_case_a_scenario(ran):
    tags = {"passed": [], "failed": ["failure"], "inconclusive": ["error"], "not run": ["skipped"]}
    cases = list(ElementTree.parse(ran.out / "junit.xml").iter("testcase"))
    assert sorted((case.get("name"), [child.tag for child in case]) for case in cases) == sorted(
        (name, tags[verdict]) for name, (verdict, _) in EXPECTED.items()
    )


def test_allure_has_steps_history_and_log(ran):
    results = {each["name"]: each for each in map(_read, (ran.out / "allure-results").glob("*-result.json"))}
    statuses = {"passed": "passed", "failed": "failed", "inconclusive": "broken", "not run": "skipped"}
    assert {name: each["status"] for name, each in results.items()} == {
        name: statuses[verdict] for name, (verdict, _) in EXPECTED.items()
    }
    failure = results["test_wait_expires"]
    assert (failure["steps"][-1]["name"], failure["steps"][-1]["status"]) == (
        "eventually Job job-1 is admitted",
        "failed",
    )
    attached = {
        each["name"]: (ran.out / "allure-results" / each["source"]).read_text() for each in failure["attachments"]
    }
    assert attached["history"].startswith('{"format":"abeyance-history"')
    assert "job-1" in attached["log of kueue on main"]


def test_saved_histories_get_the_same_verdicts(ran, keeper):
    checked = keeper.abeyance("check", ran.out)
    assert checked.status == 1
    for result in ran.results.values():
        if result["history"]:
            assert f"{result['verdict']}: {ran.out / result['history']}\n{result['text']}" in checked.output


def test_no_credential_is_saved(ran, keeper):
    tokens = [line.partition(",")[0] for file in keeper.cache.glob("kept/*/*/tokens.csv") for line in file.open()]
    assert tokens
    assert "HF_TOKEN" in (ran.out / ran.results["test_holds_credentials"]["history"]).read_text()
    for file in filter(lambda path: path.is_file(), ran.out.rglob("*")):
        assert not [each for each in ("s3cr3t", *tokens) if each in file.read_text()], file


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["-k", "test_passes"], 0),
        (["-k", "test_passes or needs_containers"], 0),
        (["-k", "test_passes or needs_containers", "--profile", "core"], 3),
        (["-k", "needs_containers"], 3),
        (["-k", "test_passes or exercises_nothing"], 3),
        (["--profile", "extended", "-n", "0"], 3),
    ],
)
def test_exit_status(probe, options, status):
    assert probe("verdicts.py", *options).status == status


def _read(path):
    return json.loads(path.read_text())
