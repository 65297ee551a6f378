"""For each promise: histories that leave it unkept, and their lawful neighbours."""

import pytest
from invariants.story import GATE, Story, pod_spec

from abeyance import registry
from abeyance.history import ComponentInfo
from abeyance.judge import Invariant
from abeyance.judge.job_kind import QUEUE_LABEL

KUEUE = "kueue.x-k8s.io"
IN_USE = f"{KUEUE}/resource-in-use"
MANAGED = f"{KUEUE}/managed"
INVARIANTS = registry.of(Invariant)
PROMISES = [each for each in INVARIANTS.values() if ".promises" in each.__module__]
CASES = {"breaks": [], "lawful": []}


def case(check, **outcomes):
    def register(tell):
        for outcome, variants in outcomes.items():
            CASES[outcome] += [pytest.param(check, tell, how, id=f"{tell.__name__}-{how}") for how in variants.split()]

    return register


def told(check, tell, how):
    story = Story()
    tell(story, how)
    story.wait()
    return story.judge(invariants=[INVARIANTS[check]])


def relabel(s, name, **metadata):
    s.objects[name]["metadata"] |= metadata
    s.emit("changed", name)


def doom(s, name, finalizer=IN_USE):
    relabel(s, name, deletionTimestamp="2026-01-01T00:00:30Z", finalizers=[finalizer])


def member(s, name, *, size=2, gated=True, **annotations):
    """A pod of the group `wl`."""
    labels = {QUEUE_LABEL: "to-q", MANAGED: "true", f"{KUEUE}/pod-group-name": "wl"}
    marks = {"pod-group-total-count": str(size), "role-hash": "main"} | annotations
    annotations = {f"{KUEUE}/{key}": value for key, value in marks.items()}
    s.create("Pod", name, pod_spec(schedulingGates=GATE if gated else []), labels=labels, annotations=annotations)


def running_group(s, **annotations):
    for name in "ab":
        member(s, name, gated=False, **annotations)
        s.edit(name, nodeName="node")
        s.status(name, phase="Running")
    s.workload("wl", count=2, owner="a")
    s.reserve("wl", count=2, cpu="2")


@case("queued-job-gets-workload", breaks="none deleted", lawful="made unqueued finished no-class prebuilt")
def queued_job(s, how):
    label = {"no-class": "priority-class", "prebuilt": "prebuilt-workload-name"}.get(how)
    s.job(labels={} if how == "unqueued" else {QUEUE_LABEL: "to-q"} | ({f"{KUEUE}/{label}": "x"} if label else {}))
    if how in ("made", "deleted"):
        s.workload("wl", owner="job")
    if how == "deleted":
        s.delete("wl")
    if how == "finished":
        s.status("job", Failed=True)


@case("queued-job-gets-workload", breaks="whole", lawful="short disagreeing made")
def queued_group(s, how):
    member(s, "a")
    if how != "short":
        member(s, "b", size=3 if how == "disagreeing" else 2)
    if how == "made":
        s.workload("wl", count=2)


@case("admitted-work-starts", breaks="suspended full-size", lawful="started evicted checks-pending")
def partly_admitted_job(s, how):
    s.job(size=4)
    s.workload("wl", count=4, least=2, owner="job")
    s.reserve("wl", count=2, cpu="2", Admitted=how != "checks-pending", Evicted=how == "evicted")
    if how in ("started", "full-size"):
        s.edit("job", suspend=False, parallelism=2 if how == "started" else 4)


@case("admitted-work-starts", breaks="gated", lawful="ungated other-shape on-a-worker")
def replacement_pod(s, how):
    running_group(s)
    if how == "on-a-worker":
        s.status("wl", clusterName="worker")
    member(s, "c", **{"role-hash": "other"} if how == "other-shape" else {})
    if how == "ungated":
        s.edit("c", schedulingGates=[])


@case("admitted-work-starts", breaks="none one", lawful="two node-failed")
def three_pods_with_two_places(s, how):
    s.start(size=3)
    admission = s.objects["wl"]["status"]["admission"]
    admission["podSetAssignments"][0]["topologyAssignment"] = {
        "levels": ["rack"],
        "slices": [{"domainCount": 1, "podCounts": {"universal": 2}, "valuesPerLevel": [{"universal": "a"}]}],
    }
    s.status("wl", admission=admission, unhealthyNodes=[{"name": "node"}] if how == "node-failed" else None)
    for name in "abc":
        s.pod(name, schedulingGates=[{"name": f"{KUEUE}/topology"}])
    for name in {"one": "a", "two": "ab"}.get(how, ""):
        s.edit(name, schedulingGates=[])


@case("evicted-work-stops", breaks="runs-on workload-deleted", lawful="suspended finished")
def evicted_job(s, how):
    s.start()
    if how == "workload-deleted":
        s.delete("wl")
    else:
        s.status("wl", Evicted=True, Finished=how == "finished")
    if how == "suspended":
        s.edit("job", suspend=True)


@case("evicted-work-stops", breaks="one-left", lawful="deleted")
def evicted_group(s, how):
    running_group(s)
    s.status("wl", Evicted=True)
    for name in "ab" if how == "deleted" else "a":
        doom(s, name, MANAGED)


@case("evicted-work-stops", breaks="deactivated retry drained", lawful="held evicted")
def cause_to_evict(s, how):
    s.queue()
    s.run("wl")
    if how in ("deactivated", "evicted"):
        s.edit("wl", active=False)
    if how in ("drained", "held"):
        s.edit("q", stopPolicy="Hold" if how == "held" else "HoldAndDrain")
    s.status("wl", Evicted=how == "evicted", admissionChecks=[{"name": "c", "state": "Retry"}] * (how == "retry"))


@case("stopped-job-is-restored", breaks="size selector toleration", lawful="restored edited-later")
def stopped_job(s, how):
    s.job(size=4)
    s.workload("wl", count=4, least=2, owner="job")
    s.reserve("wl", count=2, cpu="2")
    added = {"selector": {"nodeSelector": {"zone": "a"}}, "toleration": {"tolerations": [{"key": "gpu"}]}}
    s.edit("job", suspend=False, parallelism=2, template={"spec": pod_spec(**added["selector"], **added["toleration"])})
    s.status("wl", Evicted=True)
    s.edit("job", suspend=True)
    s.edit("job", parallelism=2 if how == "size" else 4, template={"spec": pod_spec(**added.get(how, {}))})
    if how == "edited-later":
        s.edit("job", template={"spec": pod_spec(**added["selector"])})


@case("quota-comes-back", breaks="finished stopped", lawful="released pod-still-stopping")
def job_that_is_over(s, how):
    s.start()
    if how == "finished":
        s.status("job", Complete=True)
        return
    if how == "pod-still-stopping":
        s.pod()
        doom(s, "pod", "other")
    s.status("wl", Evicted=True)
    s.edit("job", suspend=True)
    if how == "released":
        s.release("wl")


@case("quota-comes-back", breaks="orphaned", lawful="pod-runs-on finished collector-slow")
def deleted_job(s, how):
    s.start()
    s.pod()
    for name in () if how == "collector-slow" else ("pod", "wl"):
        relabel(s, name, ownerReferences=[])
    s.delete("job")
    if how != "pod-runs-on":
        s.delete("pod")
    if how == "finished":
        s.status("wl", Finished=True)


@case("quota-comes-back", breaks="job group", lawful="reclaimed more-to-do gate-off serving")
def one_of_two_pods_succeeds(s, how):
    s.config["featureGates"] = {"ReclaimablePods": how != "gate-off"}
    if how in ("group", "serving"):
        running_group(s, **{"pod-group-serving": "true"} if how == "serving" else {})
        s.status("a", phase="Succeeded")
        return
    s.start(size=2)
    s.edit("job", completions=3 if how == "more-to-do" else 2)
    s.status("job", succeeded=1)
    if how == "reclaimed":
        s.status("wl", reclaimablePods=[{"name": "main", "count": 1}])


@case("quota-kept-while-needed", breaks="released finished", lawful="told-to-stop just-started job-finished")
def quota_goes_under_a_pod(s, how):
    s.start()
    s.pod()
    s.status("pod", phase="Running")
    s.wait(1 if how == "just-started" else 6)
    if how == "told-to-stop":
        doom(s, "pod", "other")
    if how == "job-finished":
        s.status("job", Complete=True)
    if "finished" in how:
        s.status("wl", Finished={"reason": "Succeeded"})
    else:
        s.release("wl")


@case(
    "requests-fit-reservation",
    breaks="larger other-resource reclaimed-early",
    lawful="equal injected excluded undeclared new-limit-range",
)
def real_pods(s, how):
    s.config["resources"] = {
        "excluded": {"excludeResourcePrefixes": ["x.io"]},
        "undeclared": {"quotaCheckStrategy": "IgnoreUndeclared"},
    }.get(how, {})
    s.start(size=2)
    s.pod("one")
    requests = {"cpu": "1001m" if how == "larger" else "1"}
    if how == "new-limit-range":
        s.create("LimitRange", "range", {"limits": []})
    if how in ("other-resource", "excluded", "undeclared", "new-limit-range"):
        requests["x.io/gpu"] = "1"
    sidecar = [{"name": "proxy", "resources": {"requests": {"cpu": "1"}}}] * (how == "injected")
    s.create("Pod", "two", {"containers": [{"resources": {"requests": requests}}, *sidecar]}, owner="job")
    if how == "reclaimed-early":
        s.status("wl", reclaimablePods=[{"name": "main", "count": 1}])


@case(
    "queue-status-equals-workloads",
    breaks="pending admitted usage local-queue finished",
    lawful="right being-tried backing-off stopped variant",
)
def one_runs_and_one_waits(s, how):
    s.queue()
    s.run("running")
    s.workload("waiting")
    if how == "backing-off":
        s.status("waiting", Requeued=False)
    if how == "stopped":
        s.edit("to-q", stopPolicy="Hold")
    if how == "variant":
        s.run("parent", labels={f"{KUEUE}/concurrent-admission-parent": "true"})
    for queue in ("q", "to-q"):
        fault = how if queue == "q" else {"local-queue": "admitted", "being-tried": "pending"}.get(how)
        total = [{"name": "f", "resources": [{"name": "cpu", "total": "1"}]}]
        s.status(
            queue,
            pendingWorkloads=0 if fault in ("pending", "backing-off", "stopped") else 1,
            reservingWorkloads=1,
            admittedWorkloads=2 if fault == "admitted" else 1,
            flavorsReservation=total,
            flavorsUsage=[] if fault == "usage" else total,
        )
    if how == "finished":
        s.status("running", Finished=True)
        s.delete("to-q")
        s.delete("waiting")


@case("deleted-objects-go", breaks="queue flavor workload", lawful="busy-queue used-flavor foreign-finalizer")
def deleted_object(s, how):
    s.create("ResourceFlavor", "f", {})
    s.queue()
    s.run("wl")
    name = {"queue": "q", "flavor": "f"}.get(how.rpartition("-")[2], "wl")
    doom(s, name, "example.com/mine" if how == "foreign-finalizer" else IN_USE)
    if how in ("queue", "flavor"):
        s.delete("wl" if how == "queue" else "q")


@case("deleted-objects-go", breaks="serving replaced finished", lawful="awaits-replacement")
def deleted_pod_of_a_group(s, how):
    running_group(s, **{"pod-group-serving": "true"} if how == "serving" else {})
    doom(s, "a", MANAGED)
    s.status("a", phase="Succeeded" if how == "serving" else "Failed")
    if how == "replaced":
        member(s, "c")
    if how == "finished":
        s.status("wl", Finished=True)


@case("no-write-loop", breaks="flapping recreated", lawful="burst slow progress by-hand by-a-user held")
def many_writes(s, how):
    s.job()
    s.workload("wl", owner="job")
    if how == "held":
        s.note("hold", id="1")
    for turn in range(60):
        s.wait({"burst": 0.01, "slow": 2}.get(how, 0.2))
        if how == "recreated":
            s.delete("wl")
            s.workload("wl", owner="job")
        elif how == "by-hand":
            s.edit("wl", active=turn % 2 == 0)
        else:
            s.status("wl", note=turn if how == "progress" else turn % 2)
        s.records[-1].by = {"by-a-user": "user", "flapping": "kueue-controller-manager"}.get(how)


def evaluation(s, services=("LMES", "JOB_MGR")):
    s.components["trustyai"] = ComponentInfo("v1.32.0", config={"services": services})
    s.create("LMEvalJob", "eval", {"suspend": True}, labels={QUEUE_LABEL: "to-q"})


@case("admitted-evaluation-gets-pod", breaks="no-workload no-pod", lawful="pod waiting no-job-manager name-was-taken")
def queued_evaluation(s, how):
    evaluation(s, *[["LMES"]] * (how == "no-job-manager"))
    if how in ("no-workload", "no-job-manager"):
        return
    s.workload("wl", owner="eval")
    if how in ("pod", "name-was-taken"):
        s.pod(owner="eval")
    if how != "waiting":
        s.reserve("wl")
        s.edit("eval", suspend=False)
    if how == "name-was-taken":
        s.delete("pod")


@case("deleted-evaluation-goes", breaks="kept", lawful="gone")
def deleted_evaluation(s, how):
    evaluation(s)
    doom(s, "eval", "trustyai.opendatahub.io/lmes-finalizer")
    if how == "gone":
        s.delete("eval")


@pytest.mark.parametrize(("check", "tell", "how"), CASES["breaks"])
def test_an_unkept_promise_is_reported_once(check, tell, how):
    result = told(check, tell, how)
    assert [each.check for each in result.violations] == [check]
    assert result.judged[check] > 0


@pytest.mark.parametrize(("check", "tell", "how"), CASES["lawful"])
def test_a_lawful_neighbour_passes(check, tell, how):
    assert told(check, tell, how).violations == []


@pytest.mark.parametrize("outcome", CASES)
def test_every_promise_has_a_history(outcome):
    assert {each.values[0] for each in CASES[outcome]} == {each.id for each in PROMISES}


def test_time_under_a_fault_does_not_count():
    story = Story()
    story.job()
    story.note("fault", id="1", kind="pause")
    story.wait()
    assert story.judge().violations == []


def test_a_job_of_an_unknown_kind_is_named():
    story = Story()
    story.workload("wl", ownerReferences=[{"kind": "SparkApplication", "uid": "spark"}])
    assert "jobs of kind SparkApplication are not judged" in story.judge().notices[0]


@pytest.mark.parametrize(("counted", "blamed"), [(1, True), (2, False)])
def test_a_deleted_local_queue_is_blamed_only_for_its_own_workloads(counted, blamed):
    def tell(s, _):
        s.queue()
        s.workload("waiting")
        s.status("q", pendingWorkloads=counted)
        s.delete("to-q")

    (violation,) = told("queue-status-equals-workloads", tell, "").violations
    assert ("deleted while Workloads waited in it" in [each.text for each in violation.evidence]) == blamed
