"""A gate fails on what a change made worse, on nothing else, and never passes what it could not judge."""

from dataclasses import replace

import pytest
from gate.verdicts import result, violation

from abeyance.reporting.answer import Ending

OLD, OTHER = violation(), violation("reservation-within-quota", "a queue stays within its quota")
PASSED, FAILED, KNOWN = result(), result(OLD), result(OLD, defect="kueue-11140")
UNSURE, SKIPPED = result(doubt="no witness came"), result(not_run="blocked by T4")


def queue(tag):
    return result(violation(claim=f"Workload job-job-1-{tag[1:]} of ab-{tag}-queue-1 is on worker-{tag[-1]}"))


@pytest.mark.parametrize(
    ("before", "now", "status", "labels"),
    [
        pytest.param(PASSED, PASSED, 0, [], id="sound in both"),
        pytest.param(PASSED, FAILED, 1, ["regressed"], id="pass turned failure"),
        pytest.param(PASSED, KNOWN, 1, ["regressed"], id="pass turned known defect"),
        pytest.param(KNOWN, FAILED, 0, ["broken as before"], id="a supplied build has the release's bug"),
        pytest.param(KNOWN, result(OLD, OTHER), 1, ["regressed"], id="a new violation behind an old one"),
        pytest.param(FAILED, result(OLD, OLD), 1, ["regressed"], id="the same violation more often"),
        pytest.param(FAILED, result(violation(claim="Job job-2 has a pod")), 1, ["regressed"], id="another claim"),
        pytest.param(result(OLD, OTHER), FAILED, 0, ["broken as before"], id="fewer violations"),
        pytest.param(queue("0a1b21"), queue("ffee99"), 0, ["broken as before"], id="names that differ by run"),
        pytest.param(KNOWN, PASSED, 0, ["fixed"], id="fixed"),
        pytest.param(result(OLD, defect="T19"), PASSED, 0, ["not seen"], id="an intermittent defect"),
        pytest.param(PASSED, UNSURE, 3, ["undecided"], id="inconclusive now"),
        pytest.param(FAILED, UNSURE, 3, ["undecided"], id="inconclusive is no fix"),
        pytest.param(FAILED, result(OLD, doubt="a gap"), 3, ["undecided"], id="a gap may hide something new"),
        pytest.param(PASSED, result(OLD, doubt="a gap"), 1, ["regressed"], id="a gap undoes no violation"),
        pytest.param(UNSURE, FAILED, 3, ["undecided"], id="the baseline could not tell"),
        pytest.param(result(OLD, doubt="a gap"), result(OTHER), 3, ["undecided"], id="the baseline had a gap"),
        pytest.param(SKIPPED, FAILED, 3, ["undecided"], id="the baseline did not run it"),
        pytest.param(result(name="test_b"), FAILED, 3, ["undecided"], id="the baseline lacks it"),
        pytest.param(UNSURE, PASSED, 0, [], id="a pass needs no baseline"),
        pytest.param(PASSED, SKIPPED, 3, ["undecided"], id="it no longer runs"),
        pytest.param(replace(PASSED, id="test_x.py::test_a"), FAILED, 1, ["regressed"], id="another root folder"),
    ],
)
def test_change(before, now, status, labels):
    answer = Ending([now, result(name="test_bystander")], "").answer([before])
    assert (answer.status, [each.label for each in answer.items]) == (status, labels)


def test_only_the_new_violation_is_named():
    (item,) = Ending([result(OLD, OTHER)], "").answer([KNOWN]).items
    assert item.reason == 'reservation-within-quota: expected "a queue stays within its quota", but saw: it came about'


def test_a_fix_is_named_by_its_known_defect():
    (item,) = Ending([PASSED], "").answer([KNOWN]).items
    assert item.reason.startswith("kueue-11140: Pod sets whose requests overflow")


def test_a_baseline_excuses_nothing_but_violations():
    assert Ending([], "").answer([PASSED]).status == 3
    assert Ending([FAILED], "", problems=[(3, "interrupted")]).answer([FAILED]).status == 3
    results = [SKIPPED, result(name="test_b")]
    assert [Ending(results, "", required=each).answer(results).status for each in (False, True)] == [0, 3]


@pytest.mark.parametrize("before", [FAILED, KNOWN])
def test_a_gate_in_which_nothing_passed_is_inconclusive(before):
    answer = Ending([FAILED], "").answer([before])
    assert (answer.status, "proves nothing" in "".join(answer.problems)) == (3, True)


@pytest.mark.parametrize(("now", "status"), [(FAILED, 1), (KNOWN, 1), (PASSED, 0)])
def test_strict_excuses_nothing_that_the_baseline_has(now, status):
    assert Ending([now, result(name="test_b")], "", strict=True).answer([KNOWN]).status == status


def test_namesakes_in_two_folders_are_not_mistaken_for_each_other():
    def at(folder, each):
        return replace(each, id=f"{folder}/{each.id}")

    now = [at("a", FAILED), at("b", PASSED)]
    assert Ending(now, "").answer([at("a", PASSED), at("b", FAILED)]).status == 1


def test_comparing_a_build_with_itself_is_pointed_out():
    ending = Ending([PASSED], "")
    assert ending.answer([PASSED]).facts["Baseline"] == "kueue v0.17.8, Kubernetes v1.34.3 (the very same builds)"
    assert ending.answer([result(version="v0.17.0")]).facts["Baseline"] == "kueue v0.17.0, Kubernetes v1.34.3"


@pytest.mark.parametrize(
    ("results", "strict", "word"),
    [
        ([KNOWN], False, "passed"),
        ([KNOWN], True, "failed"),
        ([UNSURE, PASSED], False, "inconclusive"),
        ([UNSURE, FAILED], False, "failed"),
        ([SKIPPED], False, "inconclusive"),
    ],
)
def test_answer_without_a_baseline(results, strict, word):
    assert Ending(results, "", strict).answer().word == word


def test_no_builds_are_not_the_same_builds():
    nowhere = replace(UNSURE, clusters={})
    assert Ending([nowhere], "").answer([nowhere]).facts["Baseline"] == "nothing"
