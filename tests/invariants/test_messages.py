"""Where only a message holds a fact, one that cannot be read is a doubt."""

import pytest
from invariants.story import Story

from abeyance.errors import Inconclusive
from abeyance.history import Change
from abeyance.systems.views.invariants.truth import truth


def preemption(**conditions):
    story = Story()
    story.queue(preemption={"withinClusterQueue": "Never"})
    story.workload("new", priority=1)
    story.run("victim")
    story.status("victim", Evicted={"reason": "Preempted"}, **conditions)
    return story


def saying(message):
    return {"Preempted": {"reason": "InClusterQueue", "message": message}}


@pytest.mark.parametrize("conditions", [saying("Made room for new"), saying("For a job (UID: of-the-job)"), {}])
def test_preemption_that_names_no_workload_is_a_doubt(conditions):
    (doubt,) = preemption(**conditions).judge().doubts
    assert doubt.startswith("preemption-follows-policy: Workload victim")


def test_preemptions_are_not_counted_from_an_unreadable_message():
    records = preemption(**saying("Made room for new")).records
    with pytest.raises(Inconclusive, match="names no preemptor"):
        truth(each for each in records if isinstance(each, Change))
