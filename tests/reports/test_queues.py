from invariants.story import quotas

from abeyance.systems.kueue.page import queue_view


def amounts(story, name):
    (queue,) = [each for each in queue_view(story.records) if each["name"] == name]
    return [step[1:] for step in queue["pools"][0]["steps"]]


def test_use_and_quota_add_up_through_a_tree_of_cohorts(story):
    story.create("Cohort", "branch", {"parentName": "root", "resourceGroups": quotas("4")})
    story.queue("a", cpu="1", cohortName="branch")
    story.queue("b", cpu="2", cohortName="root")
    story.run("w", "a", cpu="3")
    story.edit("a", cohortName="")
    story.release("w")
    assert amounts(story, "a") == [(0, 1), (3, 1), (0, 1)]
    assert amounts(story, "branch") == [(0, 4), (0, 5), (3, 5), (0, 4)]
    assert amounts(story, "root") == [(0, 4), (0, 5), (0, 7), (3, 7), (0, 6)]


def test_cycle_of_cohorts_counts_each_queue_once(story):
    story.create("Cohort", "x", {"parentName": "y"})
    story.create("Cohort", "y", {"parentName": "x"})
    story.queue(cpu="1", cohortName="x")
    assert amounts(story, "x") == amounts(story, "y") == [(0, 1)]


def test_each_wait_has_its_queue_and_its_ending(story):
    story.queue()
    story.run("evicted")
    story.release("evicted")
    story.workload("dropped")
    story.delete("dropped")
    story.workload("lost", "nowhere")
    waits = {
        queue["name"]: sorted((each["from"], each["to"], each["ending"]) for each in queue["waits"])
        for queue in queue_view(story.records)
    }
    assert waits == {
        "q": [(2, 3, "got quota"), (4, None, "still waiting"), (5, 6, "deleted")],
        "": [(7, None, "still waiting")],
    }
