"""A small history whose truth is plain to see.

Cohort `all` (1 CPU of its own) holds the cohort `lab`, which holds the queues `a` (2 CPUs) and `b` (1 CPU, may borrow
2). `done` has run in `a` and finished. `big` ran in `b` until `own` took `a`'s quota back; `lent` borrows in `b`.
"""

from invariants.story import Story

from abeyance.history import Change
from abeyance.systems.views.invariants.facts import Subject
from abeyance.systems.views.invariants.truth import truth

A, B = Subject("ClusterQueue", "a"), Subject("ClusterQueue", "b")
TO_A, TO_B = Subject("LocalQueue", "to-a", "ns"), Subject("LocalQueue", "to-b", "ns")


def at(second, **fields):
    return {"lastTransitionTime": f"2026-01-01T00:00:{second:02}Z", **fields}


def campus():
    story = Story()
    story.create("ResourceFlavor", "f", {"nodeLabels": {"zone": "1"}})
    own = [{"flavors": [{"name": "f", "resources": [{"name": "cpu", "nominalQuota": "1"}]}]}]
    story.create("Cohort", "all", {"resourceGroups": own})
    story.create("Cohort", "lab", {"parentName": "all"})
    story.queue("a", "2", cohortName="lab")
    story.queue("b", "1", {"borrowingLimit": "2"}, cohortName="lab")
    story.run("done", "a")
    story.status("done", Finished=True)
    story.run("big", "b", cpu="3")
    story.workload("own", "a", cpu="500m", owner="job")
    story.status("big", Evicted={"reason": "Preempted"}, Preempted={"reason": "Reclaim", "message": "(UID: own, Job"})
    story.release("big")
    story.reserve("own", "a", cpu="500m", QuotaReserved=at(7), Admitted=at(20))
    story.pod("own-pod")
    story.run("lent", "b", cpu="1500m")
    story.workload("urgent", "b", cpu="9", priority=5)
    return story


def truth_of(story):
    return truth(each for each in story.records if isinstance(each, Change))
