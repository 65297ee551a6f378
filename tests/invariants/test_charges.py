"""What a pod is charged, under each setting that bears on it."""

import pytest
from invariants.story import Story

from abeyance.judge.job_kind import job_kind
from abeyance.judge.requests import pod_requests

USAGE = "usage-equals-requests"


def reserving(requests, usage, **rules):
    story = Story()
    story.config["resources"] = rules
    story.queue(cpu="100")
    story.workload("wl", pod={"containers": [{"resources": {"requests": requests}}]})
    given = {"name": "main", "count": 1, "flavors": dict.fromkeys(usage, "f"), "resourceUsage": usage}
    story.status("wl", admission={"clusterQueue": "q", "podSetAssignments": [given]}, QuotaReserved=True)
    return [each for each in story.judge().violations if each.check == USAGE]


def test_a_limit_comes_before_a_limit_ranges_default_request():
    limit_range = {"spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1"}}]}}
    assert pod_requests({"containers": [{"resources": {"limits": {"cpu": "5"}}}, {}]}, limit_range) == {"cpu": 6}


def test_a_negative_request_is_shown_and_charged_as_zero():
    assert reserving({"cpu": "-4"}, {"cpu": "0"}) == []
    [violation] = reserving({"cpu": "-4"}, {"cpu": "-4"})
    assert "requests cpu=-4 (a negative request counts as 0)" in violation.evidence[0].text


def test_a_negative_reservation_makes_no_room():
    story = Story()
    story.queue(cpu="1")
    story.run("minus", cpu="-4")
    story.run("a")
    story.run("b")
    assert "reservation-within-quota" in [each.check for each in story.judge().violations]


def test_undeclared_resources_may_be_ignored():
    asked, rules = {"cpu": "1", "memory": "1"}, {"quotaCheckStrategy": "IgnoreUndeclared"}
    assert not reserving(asked, {"cpu": "1"}, **rules)
    assert reserving(asked, {"cpu": "1"})
    assert reserving(asked, {}, **rules)


def test_a_retained_input_is_not_multiplied():
    asked = {"gpu": "2", "share": "10"}
    rules = [{"input": "share", "multiplyBy": "gpu", "strategy": "Retain", "outputs": {"total": "1"}}]
    assert not reserving(asked, asked | {"total": "20"}, transformations=rules)
    assert reserving(asked, asked | {"share": "20", "total": "20"}, transformations=rules)


def test_a_negative_output_takes_nothing_from_a_request():
    rules = [{"input": "gpu", "strategy": "Replace", "outputs": {"cpu": "-1"}}]
    assert not reserving({"gpu": "1", "cpu": "3"}, {"cpu": "3"}, transformations=rules)
    assert reserving({"gpu": "1", "cpu": "3"}, {"cpu": "2"}, transformations=rules)


def test_an_extended_resource_may_be_charged_under_its_mapping():
    asked, rules = {"cpu": "1", "x.io/gpu": "1"}, {"deviceClassMappings": [{"name": "gpu"}]}
    assert not reserving(asked, {"cpu": "1", "gpu": "1"}, **rules)
    assert reserving(asked, {"cpu": "2", "gpu": "1"}, **rules)
    assert reserving(asked, {"cpu": "1"}, **rules)


def test_a_parent_and_its_variant_hold_quota_once():
    story = Story()
    story.queue(cpu="1")
    story.run("variant")
    story.run("parent", labels={"kueue.x-k8s.io/concurrent-admission-parent": "true"})
    assert story.judge().violations == []


GROUP = {"name": "worker", "replicas": 2, "template": {"spec": {"parallelism": 5, "completions": 3}}}


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("JobSet", {"replicatedJobs": [GROUP]}),
        ("PyTorchJob", {"pytorchReplicaSpecs": {"Worker": {"replicas": 6}}}),
        ("MPIJob", {"mpiReplicaSpecs": {"Worker": {"replicas": 6}}}),
    ],
)
def test_each_kind_says_how_many_pods_it_can_use(kind, spec):
    assert job_kind(kind).pod_sets({"spec": spec})["worker"].size == 6
