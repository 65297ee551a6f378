"""For each invariant: histories that break it, lawful ones that it judges, and those that it leaves alone."""

import pytest
from invariants import test_choices, test_modelled
from invariants.story import Story, pod_spec, quotas

from abeyance import registry
from abeyance.judge import Invariant
from abeyance.judge.job_kind import QUEUE_LABEL

NO_POD = "suspended-starts-no-pod"
UNSUSPENDED = "unsuspended-only-after-admission"
QUOTA = "reservation-within-quota"
POOL = "cohort-within-pool"
CHECKED = "admitted-means-reserved-and-checked"
STOPPED = "stopped-queue-admits-nothing"
POLICY = "preemption-follows-policy"
FIFO = "strict-fifo-order"
ONE = "one-workload-per-job"
USAGE = "usage-equals-requests"
FIT = "pods-fit-reservation"
FLAVOR = "pods-carry-flavor"
FINISHED = "finished-stays-finished"

CASES = {"breaks": [], "lawful": [], "exempt": []}


def case(check, **outcomes):
    """Register a story under each outcome, once for each of its variants."""

    def register(tell):
        for outcome, variants in outcomes.items():
            for variant in variants.split():
                CASES[outcome].append(pytest.param(check, tell, variant, id=f"{tell.__name__}-{variant}"))

    return register


def told(tell, variant):
    story = Story()
    tell(story, variant)
    # These stories stop short, so they leave obligations open. test_promises.py is for those.
    return story.judge(invariants=KUEUES)


@case(NO_POD, breaks="throughout confirmed late", lawful="stale-cache stale-report fault resumed")
def suspended_job_without_kueue(s, how):
    s.components.clear()
    s.job(queued=False, suspend=how in ("throughout", "stale-report", "resumed"))
    if how in ("stale-report", "resumed"):
        s.status("job", Suspended=True)
        s.edit("job", suspend=False)
    if how not in ("throughout", "resumed"):
        s.edit("job", suspend=True)
    if how in ("confirmed", "stale-report"):
        s.status("job", Suspended=True)
    if how == "fault":
        s.note("fault", id="1", kind="pause")
    if how in ("late", "fault"):
        s.wait()
    s.pod("one")
    s.pod("two")


@case(NO_POD, breaks="late", lawful="soon")
def pod_after_eviction(s, how):
    s.start()
    s.status("wl", Evicted=True)
    s.wait(6 if how == "late" else 1)
    s.pod()


@case(NO_POD, breaks="pending", lawful="admitted group")
def ungated_pod(s, how):
    s.gated_pod(**{"kueue.x-k8s.io/pod-group-name": "wl"} if how == "group" else {})
    s.workload("wl", owner=None if how == "group" else "pod")
    if how != "pending":
        s.reserve("wl")
    s.edit("pod", schedulingGates=None)


@case(NO_POD, breaks="deployment")
def pod_ungated_in_a_rollout(s, parent):
    s.gated_pod(**{"kueue.x-k8s.io/pod-suspending-parent": parent})
    s.workload("wl", owner="pod")
    s.edit("pod", schedulingGates=None)


@case(UNSUSPENDED, breaks="pending no-workload released", lawful="admitted deleted evicted prebuilt")
def unsuspended_for_20_ms(s, how):
    prebuilt = {"kueue.x-k8s.io/prebuilt-workload-name": "wl"} if how == "prebuilt" else {}
    s.job(labels={QUEUE_LABEL: "to-q", **prebuilt})
    if how != "no-workload":
        s.workload("wl", owner=None if prebuilt else "job")
    if how not in ("pending", "no-workload"):
        s.reserve("wl")
    if how == "deleted":
        s.delete("wl")
    if how in ("evicted", "released"):
        s.status("wl", Evicted=True)
    if how == "released":
        s.release("wl")
    s.edit("job", suspend=False)
    s.wait(0.02)
    s.edit("job", suspend=True)


@case(UNSUSPENDED, breaks="queued", exempt="unlabelled child system found")
def job_that_begins_unsuspended(s, how):
    options = {"child": {"owner": "set"}, "system": {"namespace": "kube-system"}, "found": {"op": "found"}}
    s.job(suspend=False, queued=how != "unlabelled", **options.get(how, {}))


@case(QUOTA, breaks="full over-limit", lawful="finished deleted deactivated reclaimed borrowed slice")
def second_reservation(s, how):
    limit = {"over-limit": "999m", "borrowed": "1"}.get(how)
    s.queue(cpu="2", **{"cohortName": "c", "limits": {"borrowingLimit": limit}} if limit else {})
    s.queue("lender", cpu="9", cohortName="c")
    s.workload("a", count=2)
    s.reserve("a", cpu="2", count=2)
    {
        "finished": lambda: s.status("a", Finished=True),
        "deleted": lambda: s.delete("a"),
        "deactivated": lambda: s.edit("a", active=False),
        "reclaimed": lambda: s.status("a", reclaimablePods=[{"name": "main", "count": 1}]),
    }.get(how, s.wait)()
    s.run("b", annotations={"kueue.x-k8s.io/workload-slice-replacement-for": "ns/a"} if how == "slice" else {})


@case(QUOTA, breaks="late observed overdue", lawful="soon in-flight slow already-running")
def lowered_quota(s, how):
    s.queue()
    s.workload("early")
    if how == "already-running":
        s.reserve("early")
    s.edit("q", resourceGroups=quotas("0"))
    delays = {"in-flight": 0, "slow": 3, "overdue": 6}
    if how in ("observed", *delays):
        s.status("q", Active=True)
    if how in ("late", "already-running"):
        s.wait()
        s.status("early", PodsReady=False)
    if how in delays:
        s.wait(delays[how])
        s.reserve("early")
    elif how != "already-running":
        s.run("new")


@case(QUOTA, breaks="int64")
def overflowing_sum(s, _):
    s.queue()
    sizes = {"a": "1", "b": "9223372036854775807m"}
    sets = [{"name": name, "count": 1, "template": {"spec": pod_spec(cpu)}} for name, cpu in sizes.items()]
    s.create("Workload", "wl", {"podSets": sets})
    given = [{"name": name, "flavors": {"cpu": "f"}, "resourceUsage": {"cpu": cpu}} for name, cpu in sizes.items()]
    s.reserve("wl", admission={"clusterQueue": "q", "podSetAssignments": given})


@case(POOL, breaks="lending cohort-limit lender-gone", lawful="fits lender-just-gone")
def borrowing_across_a_tree(s, how):
    s.create("Cohort", "root", {"resourceGroups": quotas("1")})
    limit = "2" if how == "cohort-limit" else "3"
    s.create("Cohort", "left", {"parentName": "root", "resourceGroups": quotas("0", borrowingLimit=limit)})
    s.queue(cohortName="left")
    s.queue("lender", cpu="5", cohortName="root", limits={"lendingLimit": "1" if how == "lending" else "2"})
    if how.startswith("lender"):
        s.delete("lender")
        s.wait(1 if "just" in how else 6)
    s.run("wl", cpu="4")


@case(CHECKED, breaks="Pending missing unreserved", lawful="Ready other-flavor later-retry")
def admission_with_a_check(s, how):
    rule = {"name": "c", "onFlavors": ["g" if how == "other-flavor" else "f"]}
    s.queue(admissionChecksStrategy={"admissionChecks": [rule]})
    s.workload("wl")
    checks = [{"name": "c", "state": "Pending" if how == "Pending" else "Ready"}]
    s.reserve(
        "wl", admissionChecks=[] if how in ("missing", "other-flavor") else checks, QuotaReserved=how != "unreserved"
    )
    if how == "later-retry":
        s.status("wl", admissionChecks=[{"name": "c", "state": "Retry"}])


@case(STOPPED, breaks="q:seen to-q:seen q:late", lawful="q:soon to-q:soon q:resumed")
def reservation_after_a_stop(s, how):
    queue, when = how.split(":")
    s.queue(cpu="2")
    s.edit(queue, stopPolicy="Hold")
    if when in ("seen", "resumed"):
        s.status(queue, Active=False)
    if when == "resumed":
        s.edit(queue, stopPolicy="None")
    s.wait(6 if when == "late" else 0)
    s.run("a")
    s.run("b")


@case(
    POLICY,
    breaks="Never:1 LowerPriority:0 LowerOrNewerEqualPriority:-1",
    lawful="LowerPriority:1 LowerOrNewerEqualPriority:0 LowerPriority:demoted",
)
def preemption_within_a_queue(s, how):
    policy, priority = how.split(":")
    s.queue(preemption={"withinClusterQueue": policy})
    s.workload("new", priority=1 if priority == "demoted" else int(priority))
    s.wait(1)
    s.run("victim")
    if priority == "demoted":
        s.edit("new", priority=0)
    s.preempt("victim", "new")


@case(POLICY, breaks="within-nominal threshold unfair", lawful="borrowing while-borrowing fair just-freed unwritten")
def preemption_across_queues(s, how):
    borrow = {"policy": "LowerPriority", "maxPriorityThreshold": -1 if how == "threshold" else 0}
    s.queue(cohortName="c", preemption={"reclaimWithinCohort": "Any", "borrowWithinCohort": borrow})
    s.queue("other", cohortName="c")
    s.run("victim", "other")
    if how != "within-nominal":
        (s.workload if how == "unwritten" else s.run)("extra", "other")
    if how == "just-freed":
        s.delete("extra")
    if how == "fair":
        s.config["fairSharing"] = {}
    s.workload("new", priority=1)
    reason = "InCohortReclaimWhileBorrowing" if how in ("threshold", "while-borrowing") else "InCohortReclamation"
    s.preempt("victim", "new", "InCohortFairSharing" if "fair" in how else reason)
    if how == "unwritten":
        s.reserve("extra", "other")
    s.wait()


@case(
    FIFO,
    breaks="older higher refused",
    lawful="same-second lands-later inactive backing-off unselected just-promoted",
    exempt="best-effort held",
)
def overtaking(s, how):
    strategy = "BestEffortFIFO" if how == "best-effort" else "StrictFIFO"
    s.queue(cpu="2", queueingStrategy=strategy, namespaceSelector={"matchLabels": {"a": "b"}})
    s.workload("head", priority=int(how == "higher"), namespace="other" if how == "unselected" else "ns")
    s.wait(0 if how in ("higher", "same-second", "just-promoted") else 1)
    s.workload("next")
    {
        "inactive": lambda: s.edit("head", active=False),
        "backing-off": lambda: s.status("head", Requeued=False),
        "just-promoted": lambda: s.edit("head", priority=1),
        "held": lambda: s.note("hold", id="1"),
    }.get(how, lambda: None)()
    s.reserve("next")
    if how == "lands-later":
        s.reserve("head")
    if how == "refused":
        s.status("head", QuotaReserved={"status": "False", "message": "insufficient quota"})
    else:
        s.wait()


@case(ONE, breaks="kept", lawful="removed finished too-soon")
def second_workload(s, how):
    s.start()
    s.workload("twin", owner="job")
    if how == "removed":
        s.delete("twin")
    if how == "finished":
        s.status("twin", Finished=True)
    s.wait(2 if how == "too-soon" else 6)


@case(USAGE, breaks="short too-few other-job", lawful="whole partial job-just-resized")
def reserved_size(s, how):
    s.job(size=3 if how == "other-job" else 4)
    s.workload("wl", count=4, least=2, owner="job")
    if how == "job-just-resized":
        s.edit("job", parallelism=5)
    count = {"too-few": 1, "partial": 2}.get(how, 4)
    s.reserve("wl", count=count, cpu="3999m" if how == "short" else str(count))


@case(USAGE, lawful="limits default init sidecar overhead excluded transformed rounded", exempt="runtime-class")
def two_cpus(s, how):
    one = {"resources": {"requests": {"cpu": "1"}}}
    gpu = {"containers": [one, one, {"resources": {"requests": {"x.io/gpu": "1"}}}]}
    if how == "default":
        s.create("LimitRange", "range", {"limits": [{"type": "Container", "defaultRequest": {"cpu": "2"}}]})
    if how == "excluded":
        s.config["resources"] = {"excludeResourcePrefixes": ["x.io"]}
    if how == "transformed":
        s.config["resources"] = {"transformations": [{"input": "x.io/gpu", "strategy": "Replace"}]}
    pods = {
        "limits": {"containers": [{"resources": {"limits": {"cpu": "2"}}}]},
        "default": {"containers": [{}]},
        "init": pod_spec(initContainers=pod_spec("2")["containers"]),
        "sidecar": pod_spec(initContainers=[{**one, "restartPolicy": "Always"}]),
        "overhead": pod_spec(overhead={"cpu": "1"}),
        "rounded": pod_spec("1.9991"),
        "runtime-class": pod_spec(runtimeClassName="kata"),
    }
    s.run("wl", cpu="2", pod=pods.get(how, gpu))


@case(FIT, breaks="extra", lawful="failed terminating just-grown")
def second_pod(s, how):
    s.start()
    s.pod("one")
    if how == "terminating":
        s.objects["one"]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:30Z"
    s.status("one", phase="Failed" if how == "failed" else "Running")
    if how == "just-grown":
        s.edit("job", parallelism=2)
    s.pod("two")


@case(FLAVOR, breaks="no-selector no-toleration", lawful="both", exempt="edited")
def pod_on_a_flavor(s, how):
    tolerations = [{"key": "gpu", "operator": "Exists"}]
    s.create("ResourceFlavor", "f", {"nodeLabels": {"zone": "a"}, "tolerations": tolerations})
    s.start()
    if how == "edited":
        s.edit("f", nodeLabels={"zone": "b"})
        s.wait()
    selector = {"own": "x"} | ({} if how == "no-selector" else {"zone": "a"})
    s.pod(nodeSelector=selector, tolerations=[] if how == "no-toleration" else tolerations)


@case(FINISHED, breaks="job workload pod", lawful="deleted")
def after_the_end(s, how):
    s.start()
    s.status("job", Complete=True)
    s.status("wl", Finished=True)
    {
        "job": lambda: s.status("job", Complete=False),
        "workload": lambda: s.status("wl", Finished=False),
        "pod": s.pod,
        "deleted": lambda: s.delete("wl"),
    }[how]()


@pytest.mark.parametrize(("check", "tell", "variant"), CASES["breaks"])
def test_a_breach_is_reported_once(check, tell, variant):
    assert [each.check for each in told(tell, variant).violations] == [check]


@pytest.mark.parametrize(("check", "tell", "variant"), CASES["lawful"])
def test_a_lawful_history_is_judged_and_passes(check, tell, variant):
    result = told(tell, variant)
    assert result.violations == []
    assert result.judged[check] > 0


@pytest.mark.parametrize(("check", "tell", "variant"), CASES["exempt"])
def test_an_exempt_subject_is_not_counted(check, tell, variant):
    result = told(tell, variant)
    assert result.violations == []
    assert result.judged[check] == 0


KUEUES = [
    each for each in registry.of(Invariant).values() if each.__module__.rpartition(".")[0].endswith(".kueue.invariants")
]


@pytest.mark.parametrize("outcome", ["breaks", "lawful"])
def test_every_invariant_has_a_history(outcome):
    told = {each.values[0] for each in CASES[outcome] + test_modelled.CASES[outcome]}
    assert told | set(test_choices.CHECKS) == {each.id for each in KUEUES}


def test_evidence_tells_the_story():
    story = Story()
    story.job("eval", queued=False)
    story.pod("eval-1", owner="eval")
    [violation] = story.judge().violations
    assert violation.summary == "Job eval (cluster main) was suspended throughout, yet:"
    lines = [(line.subject, line.text) for line in violation.evidence]
    assert lines == [("Job eval", "created, suspend=true"), ("Pod eval-1", "created")]
