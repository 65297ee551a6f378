"""Which flavor a Workload gets, which Workload gets freed quota, and with what priority."""

import pytest
from invariants.story import Story, pod_spec, quotas
from invariants.test_modelled import LOWER, Setup

from abeyance import registry
from abeyance.judge import Invariant

#: Each has histories here that break it, and lawful ones.
CHECKS = FLAVORS, ORDER, PRIORITY = "flavors-in-order", "queue-order", "priority-comes-from-class"


def violations(story, check):
    return [each.summary for each in story.judge(invariants=[registry.of(Invariant)[check]]).violations]


def two_flavors(first, second):
    return [
        {
            "flavors": [
                each[0]["flavors"][0] | {"name": name} for name, each in (("f", quotas(first)), ("g", quotas(second)))
            ]
        }
    ]


def flavored(first, **spec):
    """Its queue has `first` of f and 1 of g, and may borrow f."""
    s = Setup()
    s.create("ResourceFlavor", "g", {})
    s.queue("lender", cohortName="c")
    s.queue(resourceGroups=two_flavors(first, "1"), cohortName="c", **spec)
    return s


def take(s, name, flavor):
    given = {"name": "main", "count": 1, "flavors": {"cpu": flavor}, "resourceUsage": {"cpu": "1"}}
    s.status(name, admission={"clusterQueue": "q", "podSetAssignments": [given]}, QuotaReserved=True, Admitted=True)


@pytest.mark.parametrize(
    ("first", "when_can_borrow", "due"),
    [
        ("1", "MayStopSearch", "f"),
        ("0", "MayStopSearch", "f"),
        ("1", "TryNextFlavor", "f"),
        ("0", "TryNextFlavor", "g"),
    ],
)
@pytest.mark.parametrize("got", "fg")
def test_a_workload_gets_the_flavor_that_comes_first(first, when_can_borrow, due, got):
    s = flavored(first, flavorFungibility={"whenCanBorrow": when_can_borrow})
    s.workload("wl")
    take(s, "wl", got)
    assert len(violations(s, FLAVORS)) == (got != due)


@pytest.mark.parametrize("why", ["second attempt", "another waits", "edited flavor", "fault"])
def test_a_later_flavor_can_be_lawful(why):
    s = flavored("1")
    if why == "another waits":
        s.workload("other")
    if why == "edited flavor":
        s.edit("f", nodeLabels={"a": "b"})
    if why == "fault":
        s.note("fault", id="1", kind="kill")
    s.workload("wl")
    if why == "second attempt":
        s.status("wl", QuotaReserved=False)
    take(s, "wl", "g")
    assert not violations(s, FLAVORS)


@pytest.mark.parametrize("when_can_preempt", ["TryNextFlavor", "MayStopSearch"])
def test_a_workload_that_fits_a_later_flavor_preempts_only_if_told_to(when_can_preempt):
    s = flavored("0", preemption=LOWER, flavorFungibility={"whenCanPreempt": when_can_preempt})
    s.run("low")
    s.workload("high", priority=1)
    s.preempt("low", "high")
    assert len(violations(s, FLAVORS)) == (when_can_preempt == "TryNextFlavor")


@pytest.mark.parametrize(
    ("head_cpu", "lull", "winner", "broken"),
    [("1", 3, "low", True), ("1", 3, "high", False), ("2", 3, "low", False), ("1", 0, "low", False)],
)
def test_freed_quota_goes_to_the_first_that_fits(head_cpu, lull, winner, broken):
    s = Setup()
    s.queue()
    s.run("holder")
    for name, cpu, priority in (("low", "1", 0), ("high", head_cpu, 1)):
        s.workload(name, cpu=cpu, priority=priority)
        s.status(name, QuotaReserved=False)
    s.wait(lull)
    s.delete("holder")
    s.reserve(winner)
    assert len(violations(s, ORDER)) == broken


@pytest.mark.parametrize("winner", ["holder", "low"])
def test_order_does_not_bind_the_evicted_or_where_both_fit(winner):
    s, cpu = Setup(), "1" if winner == "holder" else "2"
    s.queue(cpu=cpu)
    s.run("holder", cpu=cpu)
    for name, priority in (("low", 0), ("high", 1)):
        s.workload(name, priority=priority)
        s.status(name, QuotaReserved=False)
    s.wait()
    s.release("holder")
    s.reserve(winner)
    assert not violations(s, ORDER)


@pytest.mark.parametrize(("labelled", "due"), [(True, 7), (False, 3)])
@pytest.mark.parametrize("given", [0, 3, 7])
def test_a_workload_has_the_priority_of_its_class(labelled, due, given):
    s = Story()
    for kind, name, value in (("WorkloadPriorityClass", "urgent", 7), ("PriorityClass", "high", 3)):
        s.objects[name] = {"kind": kind, "metadata": {"name": name, "uid": name}, "value": value}
        s.emit("created", name)
    labels = {"kueue.x-k8s.io/priority-class": "urgent"} if labelled else {}
    s.create("Job", "job", {"template": {"spec": pod_spec(priorityClassName="high")}}, labels=labels)
    s.workload("wl", owner="job", priority=given)
    assert len(violations(s, PRIORITY)) == (given != due)
