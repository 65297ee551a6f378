"""A known defect that exploring meets excuses what it has caused, and nothing else."""

from dataclasses import replace

import pytest
from invariants.story import pod_spec
from invariants.test_modelled import HOST, TAINT, Setup

from abeyance.judge.defects import defect_anywhere
from abeyance.systems.kueue.invariants.lifecycle import FinishedStaysFinished
from abeyance.systems.kueue.invariants.progress import WhatFitsIsAdmitted
from abeyance.systems.kueue.invariants.promises.deletion import DeletedObjectsGo
from abeyance.systems.kueue.invariants.promises.fit import RequestsFitReservation
from abeyance.systems.kueue.invariants.promises.loops import NoWriteLoop
from abeyance.systems.kueue.invariants.promises.starting import AdmittedWorkStarts
from abeyance.systems.kueue.invariants.suspension import SuspendedStartsNoPod
from abeyance.systems.kueue.invariants.usage import UsageEqualsRequests


def excuse(s, invariant=WhatFitsIsAdmitted):
    s.wait()
    s.wait()
    (violation,) = s.judge(invariants=[invariant]).violations
    defect = defect_anywhere(violation, s.header)
    return defect and defect.id


def refuse(s, name, message):
    s.status(name, QuotaReserved={"status": "False", "message": message})


@pytest.mark.parametrize("fate", ["deleted", "stopped", None])
def test_quota_freed_from_a_deleted_or_stopped_local_queue(fate):
    s = Setup()
    s.queue()
    s.create("LocalQueue", "to-old", {"clusterQueue": "q"})
    s.workload("holder", "old")
    s.reserve("holder")
    s.workload("wl")
    refuse(s, "wl", "insufficient unused quota")
    if fate == "deleted":
        s.delete("to-old")
    elif fate:
        s.edit("to-old", stopPolicy="Hold")
    s.status("holder", Finished=True)
    assert excuse(s) == (fate and f"kueue-{fate}-local-queue")


@pytest.mark.parametrize("edited", [True, False])
def test_flavor_that_is_edited(edited):
    s = Setup()
    s.edit("f", nodeTaints=[TAINT])
    s.queue()
    s.workload("wl", pod=None if edited else pod_spec(tolerations=[TAINT]))
    refuse(s, "wl", "untolerated taint")
    if edited:
        s.edit("f", nodeTaints=None)
    assert excuse(s) == ("kueue-13734" if edited else None)


@pytest.mark.parametrize("squatted", [True, False])
def test_node_that_an_unqueued_pod_leaves(squatted):
    s = Setup()
    s.topology(n1="a")
    if squatted:
        s.pod(owner=None, nodeName="n1")
    s.gang("wl", 2)
    refuse(s, "wl", "topology t allows to fit only 1")
    if squatted:
        s.delete("pod")
    assert excuse(s) == ("kueue-13773" if squatted else None)


@pytest.mark.parametrize("deleted", [True, False])
def test_elastic_job_whose_first_slice_is_deleted(deleted):
    s, elastic = Setup(), {"kueue.x-k8s.io/elastic-job": "true"}
    s.job(suspend=False, annotations=elastic)
    s.workload("first", owner="job", annotations=elastic)
    s.workload("wl", owner="job", annotations=elastic | {"kueue.x-k8s.io/workload-slice-name": "first"})
    s.reserve("wl")
    s.pod(schedulingGates=[{"name": "kueue.x-k8s.io/elastic-job"}])
    if deleted:
        s.delete("first")
    assert excuse(s, AdmittedWorkStarts) == ("kueue-14129" if deleted else None)


@pytest.mark.parametrize(("since_suspension", "broken"), [(3, False), (6, True)])
def test_a_slow_job_controller_has_its_grace_from_the_suspension(since_suspension, broken):
    s = Setup()
    s.start()
    s.status("wl", Evicted=True)
    s.wait(3)
    s.edit("job", suspend=True)
    s.wait(since_suspension)
    s.pod()
    assert len(s.judge(invariants=[SuspendedStartsNoPod]).violations) == broken


@pytest.mark.parametrize("field", ["limits", "requests"])
def test_pod_level_amount_that_is_not_charged(field):
    s = Setup()
    s.components["kueue"] = replace(s.components["kueue"], version="v0.17.0")
    s.queue()
    s.workload("wl", pod={"containers": [{}], "resources": {field: {"cpu": "1"}}})
    s.reserve("wl", cpu="0")
    assert excuse(s, UsageEqualsRequests) == ("kueue-12780" if field == "limits" else None)


@pytest.mark.parametrize("how", ["edited", "deleted", "default-changes"])
def test_limit_range_that_is_relaxed(how):
    s = Setup()
    s.queue()
    s.create("LimitRange", "bounds", {"limits": [{"type": "Container", "min": {"cpu": "2"}}]})
    s.workload("wl")
    refuse(s, "wl", "resources didn't satisfy LimitRange constraints")
    if how == "deleted":
        s.delete("bounds")
    else:
        s.edit("bounds", limits=[{"type": "Container", "default": {"cpu": "1"} if how == "default-changes" else {}}])
    assert excuse(s) == (None if how == "default-changes" else "kueue-14965")


def reword(s, pod_sets, *, also_flaps=False):
    s.workload("wl")
    s.edit("wl", podSets=s.objects["wl"]["spec"]["podSets"] * pod_sets)
    for turn in range(60):
        s.wait(0.2)
        refusal = {"status": "False", "message": f"couldn't assign flavors to pod set main: insufficient, {turn % 2}"}
        s.status("wl", QuotaReserved=refusal, Evicted=also_flaps and turn % 2 == 0)


@pytest.mark.parametrize(("pod_sets", "also_flaps"), [(2, False), (1, False), (2, True)])
def test_refusal_that_is_reworded_for_ever(pod_sets, also_flaps):
    reword(s := Setup(), pod_sets, also_flaps=also_flaps)
    assert excuse(s, NoWriteLoop) == ("kueue-restless-head" if pod_sets == 2 and not also_flaps else None)


def test_rewording_hides_no_later_loop():
    reword(s := Setup(), 2)
    s.workload("other")
    for turn in range(60):
        s.wait(0.2)
        s.status("other", note=turn % 2)
    assert [each.summary.split()[1] for each in s.judge(invariants=[NoWriteLoop]).violations] == ["wl", "other"]


@pytest.mark.parametrize("ended", [True, False])
def test_workload_that_is_deleted_as_its_job_ends(ended):
    s = Setup()
    s.start()
    if ended:
        s.status("job", Complete=True)
    s.objects["wl"]["metadata"] |= {"finalizers": ["kueue.x-k8s.io/resource-in-use"], "deletionTimestamp": "now"}
    s.edit("wl")
    assert excuse(s, DeletedObjectsGo) == ("kueue-deleted-as-it-ends" if ended else None)


@pytest.mark.parametrize("other", ["waits", "has finished"])
def test_elastic_job_that_stays_suspended_beside_another_slice(other):
    s, elastic = Setup(), {"kueue.x-k8s.io/elastic-job": "true"}
    s.job(suspend=True, annotations=elastic)
    s.workload("wl", owner="job", annotations=elastic)
    s.reserve("wl")
    s.workload("other", owner="job", annotations=elastic)
    if other == "has finished":
        s.status("other", Finished=True)
    assert excuse(s, AdmittedWorkStarts) == ("kueue-waiting-slice" if other == "waits" else None)


@pytest.mark.parametrize(("parallelism", "defect"), [(3, "kueue-spare-parallelism"), (2, None)])
def test_quota_that_is_given_back_under_a_running_pod(parallelism, defect):
    s = Setup()
    s.start(size=2)
    s.edit("job", parallelism=parallelism, completions=2)
    s.pod()
    s.status("wl", reclaimablePods=[{"name": "main", "count": 2}])
    assert excuse(s, RequestsFitReservation) == defect


@pytest.mark.parametrize(
    ("level", "selected", "defect"), [("rack", "b", "kueue-14191"), ("rack", "a", None), (HOST, "b", None)]
)
def test_pod_that_stays_gated_with_a_selector_of_its_own(level, selected, defect):
    s = Setup()
    s.job(suspend=False)
    s.workload("wl", owner="job")
    s.place("wl", "1", a=1)
    s.objects["wl"]["status"]["admission"]["podSetAssignments"][0]["topologyAssignment"]["levels"] = [level]
    s.status("wl")
    s.pod(schedulingGates=[{"name": "kueue.x-k8s.io/topology"}], nodeSelector={level: selected})
    assert excuse(s, AdmittedWorkStarts) == defect


@pytest.mark.parametrize(
    ("reason", "defect"), [("OwnerNotFound", "kueue-unfinished"), ("OutOfSync", "kueue-unfinished"), ("Failed", None)]
)
def test_finished_workload_that_is_given_quota(reason, defect):
    s = Setup()
    s.queue()
    s.workload("wl")
    s.status("wl", Finished={"reason": reason})
    s.reserve("wl", Finished=False)
    assert excuse(s, FinishedStaysFinished) == defect


@pytest.mark.parametrize("followed", [True, False])
def test_job_that_stays_suspended_with_a_priority_class(followed):
    s = Setup()
    s.job(labels={"kueue.x-k8s.io/queue-name": "to-q", "kueue.x-k8s.io/priority-class": "high"})
    s.workload("wl", owner="job")
    if followed:
        s.edit("wl", priorityClassRef={"name": "high"})
    s.reserve("wl")
    assert excuse(s, AdmittedWorkStarts) == (None if followed else "kueue-13780")
