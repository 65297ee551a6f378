"""The invariants of LMEvalJobs, each on histories that break it and on lawful ones."""

import pytest
from invariants.story import Story

from abeyance.history import ComponentInfo
from abeyance.judge.job_kind import QUEUE_LABEL

AGREES, STAYS = "evaluation-state-agrees-with-pod", "completed-evaluation-stays-completed"


def started(interval="1s", **options):
    story = Story()
    config = {"services": ["TAS", "LMES"], "settings": {"lmes-pod-checking-interval": interval}}
    story.components["trustyai"] = ComponentInfo(config=config)
    story.create("LMEvalJob", "job", options)
    story.pod()
    story.status("job", state="Scheduled")
    return story


def completed():
    story = started()
    story.status("pod", phase="Succeeded")
    story.status("job", state="Complete", reason="Succeeded", results="{}", completeTime="then")
    return story


def broken(story, after=7):
    story.wait(after)
    return [each.check for each in story.judge().violations]


def test_a_suspended_evaluation_with_a_pod_gets_the_hint():
    (violation,) = started(suspend=True).judge().violations
    assert violation.hint == "the operator runs without JOB_MGR (--enable-services TAS,LMES)"


DISAGREEMENTS = {
    "its pod has ended": lambda story: story.status("pod", phase="Failed"),
    "its pod has gone": lambda story: story.delete("pod"),
    "Suspended": lambda story: story.status("job", state="Suspended"),
    "Complete": lambda story: story.status("job", state="Complete"),
}


@pytest.mark.parametrize("what", DISAGREEMENTS)
def test_a_disagreement_stands_once_the_operator_has_had_a_look(what):
    quick, slow = started(), started("1m30s")
    for story in (quick, slow):
        DISAGREEMENTS[what](story)
    assert broken(quick) == [AGREES]
    assert broken(slow, after=90) == []
    assert broken(slow) == [AGREES]


def test_the_disagreement_that_lasts_is_the_one_reported():
    story = started()
    story.status("job", state="New")
    story.status("job", state="Complete")
    story.wait(7)
    assert "stayed Complete" in story.judge().violations[0].summary


def test_a_pod_that_the_operator_knows_of_has_longer_to_be_shut_down():
    story = started()
    story.status("job", state="Complete", podName="pod")
    assert broken(story, after=30) == []
    assert broken(story) == [AGREES]


def test_time_under_a_fault_does_not_count():
    story = started()
    story.note("fault", id="1", kind="kill")
    story.delete("pod")
    story.wait(60)
    story.note("healed", id="1", kind="kill")
    story.status("job", state="Complete")
    assert broken(story) == []


def test_a_sidecar_may_outlive_the_evaluation():
    story = started()
    story.status("pod", phase="Running", containerStatuses=[{"name": "main", "state": {"terminated": {"exitCode": 0}}}])
    story.status("job", state="Complete")
    assert broken(story) == []


@pytest.mark.parametrize("status", [{"state": "New"}, {"reason": "Failed"}, {"results": ""}], ids=str)
def test_suspend_is_no_reason_to_lose_an_outcome(status):
    story = completed()
    story.edit("job", suspend=True)
    story.status("job", **status)
    assert broken(story) == [STAYS]


def test_a_completed_evaluation_starts_no_pod():
    story = completed()
    story.delete("pod")
    story.pod("second")
    assert broken(story, after=0) == [STAYS]


def test_an_edit_allows_one_more_run():
    story = completed()
    story.edit("job", limit="5")
    story.delete("pod")
    story.status("job", state="New", completeTime=None)
    story.pod("second")
    story.status("second", phase="Succeeded")
    story.status("job", state="Complete", completeTime="later")
    assert broken(story) == []

    story.status("job", state="New", completeTime=None)
    assert broken(story) == [STAYS]


@pytest.mark.parametrize(("values", "checks"), [(["a"], []), (["a", "b"], ["pods-carry-flavor"])])
def test_affinity_can_confine_a_pod_to_its_flavor(values, checks):
    story = Story()
    story.create("ResourceFlavor", "f", {"nodeLabels": {"zone": "a"}})
    story.queue()
    spec = {"suspend": True, "pod": {"container": {"resources": {"requests": {"cpu": "1"}}}}}
    story.create("LMEvalJob", "main", spec, labels={QUEUE_LABEL: "to-q"})
    story.run("wl", owner="main")
    story.edit("main", suspend=False)
    term = {"matchExpressions": [{"key": "zone", "operator": "In", "values": values}]}
    story.pod(
        owner="main",
        affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}},
    )
    assert broken(story) == checks
