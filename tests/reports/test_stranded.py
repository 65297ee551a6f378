"""What `watch` says was left undone."""

from invariants.story import Story

from abeyance.judge.judging import Judge
from abeyance.reporting.stranded import stranded


def said(story, *, failed=False):
    (reader := Judge(story.header, invariants=())).read(story.records)
    return stranded(story.header, story.records, reader.world, expected_pods_to_end=failed)


def test_waiting_work_unplaced_pods_and_nothing_running_are_named():
    story = Story()
    story.workload("lost", queue="nowhere")
    story.pod()
    story.status("pod", PodScheduled={"status": "False", "reason": "Unschedulable", "message": "0/2 nodes"})
    waiting, unplaced, idle = said(story)
    assert waiting.startswith("still waiting at the end: Workload ns/lost: cannot be admitted, because")
    assert "to-nowhere" in waiting
    assert unplaced == "still waiting at the end: Pod ns/pod: no node takes it: 0/2 nodes"
    assert idle.startswith("nothing ran")


def test_fake_pods_are_explained_only_to_a_command_that_failed_while_they_ran():
    story = Story()
    story.pod()
    story.status("pod", phase="Running")
    assert not said(story)
    assert "abeyance.dev/exit" in said(story, failed=True)[0]
    story.delete("pod")
    assert not said(story, failed=True)
