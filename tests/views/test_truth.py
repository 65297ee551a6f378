import math
from fractions import Fraction

import pytest
from views.campus import TO_A, TO_B, A, B, at, campus, truth_of

from abeyance.systems.views.invariants.facts import Between, Fact, Subject

CPU = "cpu in f"
ALL, LAB = Subject("Cohort", "all"), Subject("Cohort", "lab")


def workload(name):
    return Subject("Workload", name, "ns")


@pytest.mark.parametrize(
    ("fact", "value"),
    [
        ((A, "admitted"), 1),
        ((A, "finished"), 1),
        ((A, "usage", CPU), Fraction(1, 2)),
        ((A, "borrowed", CPU), 0),
        ((A, "borrowing limit", CPU), math.inf),
        ((A, "percent used", "cpu"), Between(25, 25)),
        ((A, "admissions"), 2),
        ((A, "finishes"), 1),
        ((A, "preemptions", "Reclaim"), 1),
        ((A, "wait for quota", "sum"), Between(7, 17)),
        ((A, "wait for admission", "sum"), Between(20, 30)),
        ((B, "pending"), 2),
        ((B, "borrowed", CPU), Fraction(1, 2)),
        ((B, "borrowing limit", CPU), 2),
        ((B, "evictions", "Preempted"), 1),
        ((TO_A, "workloads"), ("done", "own")),
        ((TO_B, "waiting"), ("big", "urgent")),
        ((LAB, "quota", CPU), 3),
        ((ALL, "quota", CPU), 4),
        ((ALL, "reservation", CPU), 2),
        ((ALL, "admitted"), 2),
        ((ALL, "admissions"), 4),
        ((ALL, "cluster queues"), ()),
        ((Subject("ResourceFlavor", "f"), "cluster queues"), ("a", "b")),
        ((workload("big"), "state"), "pending"),
        ((workload("big"), "preempted"), True),
        ((workload("big"), "position in cluster queue"), 1),
        ((workload("done"), "state"), "finished"),
        ((workload("own"), "pods"), ("own-pod",)),
    ],
    ids=str,
)
def test_what_is_so(fact, value):
    assert truth_of(campus())[Fact(*fact)] == value


def test_a_queues_status_is_not_believed():
    story = campus()
    before = truth_of(story)
    story.status("a", admittedWorkloads=40, pendingWorkloads=2, Active=False)
    assert truth_of(story) == before


def test_quota_that_awaits_a_check_is_reserved_and_not_used():
    story = campus()
    story.workload("checked", "a")
    story.reserve("checked", "a", Admitted=False)
    true = truth_of(story)
    assert (true[Fact(A, "reserving")], true[Fact(A, "admitted")], true[Fact(A, "pending")]) == (2, 1, 0)
    assert (true[Fact(A, "reservation", CPU)], true[Fact(A, "usage", CPU)]) == (Fraction(3, 2), Fraction(1, 2))


def test_a_deactivated_workload_does_not_wait():
    story = campus()
    story.edit("urgent", active=False)
    assert truth_of(story)[Fact(B, "waiting")] == ("ns/big",)


def test_age_orders_only_across_seconds():
    story = campus()
    story.workload("twin", "b")
    story.wait(2)
    story.workload("late", "b")
    places = [truth_of(story)[Fact(workload(name), "position in cluster queue")] for name in ("big", "twin", "late")]
    assert places == [Between(1, 2), Between(1, 2), 3]


def test_namesake_queues_are_kept_apart():
    story = campus()
    story.create("LocalQueue", "namesake", {"clusterQueue": "b"}, namespace="other")
    story.records[-1].name = "to-b"
    story.workload("theirs", "b", priority=1, namespace="other")
    true, theirs = truth_of(story), Subject("Workload", "theirs", "other")
    assert (true[Fact(TO_B, "pending")], true[Fact(B, "pending")]) == (2, 3)
    assert (true[Fact(theirs, "position in local queue")], true[Fact(theirs, "position in cluster queue")]) == (0, 1)


def test_a_second_wait_starts_at_the_requeue():
    story = campus()
    story.reserve("big", "b", Requeued=at(30), Admitted=at(33))
    assert truth_of(story)[Fact(TO_B, "wait for admission", "sum")] == Between(3, 18)


def test_nothing_is_true_of_a_deleted_queue_and_its_successor_counts_afresh():
    story = campus()
    story.delete("a")
    assert A not in {fact.subject for fact in truth_of(story)}
    story.create("ClusterQueue", "a", {})
    assert Fact(A, "admissions") not in truth_of(story)


@pytest.mark.parametrize("harm", [lambda story: story.edit("a", stopPolicy="Hold"), lambda story: story.delete("f")])
def test_a_queue_is_inactive_when_stopped_or_without_its_flavor(harm):
    story = campus()
    assert truth_of(story)[Fact(A, "active")] is True
    harm(story)
    assert truth_of(story)[Fact(A, "active")] is False


def test_a_cycle_of_cohorts_counts_each_once():
    story = campus()
    story.edit("all", parentName="lab")
    story.run("more", "a")
    assert truth_of(story)[Fact(LAB, "quota", CPU)] == 4
