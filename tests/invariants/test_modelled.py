"""The invariants that ask the model of admission: histories that break them, and their lawful neighbours."""

import random

import pytest
from invariants.story import Story, pod_spec, quotas

from abeyance.history import Change
from abeyance.systems.kueue.invariants.model import KINDS, Outcome, State, decide, waiting

FITS, FLAVOR, NODES = "what-fits-is-admitted", "flavor-suits-pods", "topology-assignment-fits"
NEEDLESS, ORDER, ENDS, COHORT = "no-needless-victim", "victims-in-order", "preemption-ends", "cohort-order"
HOST = "kubernetes.io/hostname"
TAINT = {"key": "spot", "effect": "NoSchedule"}
LOWER = {"withinClusterQueue": "LowerPriority"}
RECLAIM = {"reclaimWithinCohort": "Any"}
CASES = {"breaks": [], "lawful": []}


class Setup(Story):
    """A story with all that admission needs: the flavor f, and active queues that select every namespace."""

    def __init__(self):
        super().__init__()
        self.header.options["kinds"] = sorted(KINDS)
        self.create("ResourceFlavor", "f", {})

    def queue(self, name="q", cpu="1", limits=None, **spec):
        super().queue(name, cpu, limits, **{"namespaceSelector": {}, **spec})
        self.status(name, Active=True)

    def topology(self, **racks):
        self.create("Topology", "t", {"levels": [{"nodeLabel": "rack"}, {"nodeLabel": HOST}]}, namespace="")
        self.edit("f", topologyName="t")
        for name, rack in racks.items():
            self.create("Node", name, {}, namespace="", labels={"rack": rack, HOST: name})
            self.status(name, allocatable={"cpu": "2", "pods": "2"}, Ready=True)
        self.queue(cpu="100")
        self.wait()

    def gang(self, name, count, cpu="1"):
        pods = {"name": "main", "count": count, "template": {"spec": pod_spec(cpu)}}
        self.create(
            "Workload", name, {"queueName": "to-q", "podSets": [pods | {"topologyRequest": {"required": "rack"}}]}
        )

    def place(self, name, cpu, **pods):
        part = {
            "domainCount": len(pods),
            "valuesPerLevel": [{"individual": {"roots": list(pods)}}],
            "podCounts": {"individual": list(pods.values())},
        }
        given = {"name": "main", "flavors": {"cpu": "f"}, "resourceUsage": {"cpu": cpu}}
        given["topologyAssignment"] = {"levels": [HOST], "slices": [part]}
        admission = {"clusterQueue": "q", "podSetAssignments": [given]}
        self.status(name, admission=admission, QuotaReserved=True, Admitted=True)

    def resume(self, name, queue="q"):
        self.reserve(name, queue, Evicted=False, Preempted=False)

    def state(self):
        return State(self.config, (each for each in self.records if isinstance(each, Change)))


def case(check, **outcomes):
    def register(tell):
        for outcome, variants in outcomes.items():
            CASES[outcome] += [pytest.param(check, tell, v, id=f"{tell.__name__}-{v}") for v in variants.split()]

    return register


@case(
    FITS,
    breaks="stuck late tolerated borrows partial backed-off unadmitted whole-only",
    lawful="admitted full tainted selector stopped namespace gate field lent-little backs-off limit-range "
    "blocked paused partial-off",
)
def one_waits(s, how):
    s.config |= {
        "gate": {"featureGates": {"New": True}},
        **{key: {"featureGates": {"PartialAdmission": False}} for key in ("whole-only", "partial-off")},
        "blocked": {"waitForPodsReady": {"blockAdmission": True}},
    }.get(how, {})
    spec = {"stopped": {"stopPolicy": "Hold"}, "namespace": {"namespaceSelector": None}, "field": {"new": 1}}
    s.queue(cohortName="c", **spec.get(how, {}))
    if how in ("borrows", "lent-little"):
        s.queue("lender", "4", {"lendingLimit": "1" if how == "borrows" else "500m"}, cohortName="c")
    if how in ("tainted", "tolerated", "selector"):
        s.edit("f", **({"nodeLabels": {"a": "b"}} if how == "selector" else {"nodeTaints": [TAINT]}))
    if how == "limit-range":
        s.create("LimitRange", "range", {"limits": [{"type": "Container", "max": {"cpu": "500m"}}]})
    if how == "paused":
        s.note("fault", id="1", kind="pause")
    pod = pod_spec("2" if how in ("full", "borrows", "lent-little") else "1", nodeSelector={"a": "c"})
    s.workload("wl", pod=pod, **({"count": 3, "least": 1} if how.startswith("partial") else {}))
    if how.startswith("back"):
        s.status("wl", requeueState={"requeueAt": f"2026-01-01T00:00:{'03' if how == 'backed-off' else '08'}Z"})
    if how == "tolerated":
        s.edit("f", tolerations=[{"operator": "Exists"}])
    if how in ("admitted", "late", "unadmitted"):
        s.wait(6 if how == "late" else 2)
        s.reserve("wl", Admitted=how != "unadmitted")
    s.wait(10)


@case(FITS, breaks="best-effort", lawful="strict rival long-line")
def small_behind_large(s, how):
    s.queue(cpu="2", cohortName="c", queueingStrategy="StrictFIFO" if how in ("strict", "rival") else "BestEffortFIFO")
    s.queue("other", "0", cohortName="c")
    s.run("running")
    for number in range(50 if how == "long-line" else 1):
        s.workload(f"large-{number}", cpu="2", priority=1)
    s.workload("small", "other" if how == "rival" else "q")
    s.wait()


@case(FITS, breaks="within reclaim", lawful="equal never evicting own-quota")
def needs_preemption(s, how):
    foreign = how in ("reclaim", "own-quota")
    s.queue(cohortName="c", preemption={} if how == "never" else RECLAIM if foreign else LOWER)
    s.queue("other", "1" if how == "own-quota" else "0", cohortName="c")
    s.run("low", "other" if foreign else "q")
    s.workload("high", priority=int(how != "equal"), cpu="2" if how == "own-quota" else "1")
    if how == "evicting":
        s.preempt("low", "high")
    s.wait()


@case(FITS, breaks="allowed", lawful="over-threshold forbidden")
def preempts_while_borrowing(s, how):
    rule = {"policy": "LowerPriority", "maxPriorityThreshold": 0 if how == "allowed" else -1}
    s.queue(cpu="0", cohortName="c", preemption=RECLAIM | ({} if how == "forbidden" else {"borrowWithinCohort": rule}))
    s.queue("other", "0", cohortName="c")
    s.queue("lender", cohortName="c")
    s.run("low", "other")
    s.workload("high", priority=1)
    s.wait()


@case(FITS, breaks="freed", lawful="squatted two-racks cordoned unrecorded")
def waits_for_nodes(s, how):
    s.topology(a="r1", b="r2" if how == "two-racks" else "r1")
    s.pod("squatter", owner=None, nodeName="a")
    s.gang("wl", 4)
    s.wait()
    if how == "cordoned":
        s.edit("b", unschedulable=True)
    if how == "unrecorded":
        del s.header.options["kinds"]
    if how != "squatted":
        s.status("squatter", phase="Succeeded")
    s.wait()


@case(FLAVOR, breaks="taint selector affinity", lawful="tolerated stale other-key")
def gets_a_flavor(s, how):
    s.queue()
    s.edit("f", nodeLabels={"a": "b"}, nodeTaints=[TAINT] if how in ("taint", "tolerated", "stale") else [])
    s.wait(0 if how == "stale" else 6)
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "NotIn", "values": ["b"]}]}]}
    more = {
        "selector": {"nodeSelector": {"a": "c"}},
        "other-key": {"nodeSelector": {"z": "c"}},
        "tolerated": {"tolerations": [{"key": "spot", "operator": "Exists"}]},
        "affinity": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}},
    }
    s.run("wl", pod=pod_spec(**more.get(how, {})))


@case(
    NODES, breaks="cpu slots squatted shared tainted unready gone racks short", lawful="fits new-pod new-taint uneven"
)
def gets_nodes(s, how):
    s.topology(a="r1", b="r2" if how == "racks" else "r1")
    if how in ("squatted", "new-pod"):
        s.pod("squatter", owner=None, nodeName="a")
    if how == "shared":
        s.gang("first", 1)
        s.place("first", "1", a=1)
    if how in ("tainted", "new-taint"):
        s.edit("a", taints=[TAINT])
    if how == "unready":
        s.status("a", Ready=False)
    if how == "gone":
        s.delete("a")
    s.wait(0 if how.startswith("new") else 6)
    s.gang("wl", 3, {"cpu": "2", "slots": "100m"}.get(how, "1"))
    if how == "uneven":
        (pods,) = s.objects["wl"]["spec"]["podSets"]
        s.edit("wl", podSets=[pods | {"topologyRequest": {"podSetSliceRequiredTopology": HOST, "podSetSliceSize": 2}}])
    s.place(
        "wl",
        {"cpu": "6", "slots": "300m"}.get(how, "3"),
        **{"slots": {"a": 3}, "short": {"a": 2}, "uneven": {"a": 2}}.get(how, {"a": 2, "b": 1}),
    )


def preempts(s, *victims, cpu="1", meanwhile=lambda: None):
    s.workload("high", priority=9, cpu=cpu)
    for each in victims:
        s.preempt(each, "high")
    meanwhile()
    for each in victims:
        s.release(each)
    s.reserve("high", cpu=cpu)


@case(NEEDLESS, breaks="needless", lawful="needed moved")
def takes_two(s, how):
    s.queue(cpu="3", preemption=LOWER)
    for name in "abc":
        s.run(name)
    preempts(s, "a", "b", cpu="1" if how == "needless" else "2", meanwhile=lambda: how == "moved" and s.delete("c"))


@case(ORDER, breaks="priority older own", lawful="lowest newest tie too-small")
def takes_one(s, how):
    s.queue(cpu="3", cohortName="c", preemption=LOWER | RECLAIM)
    s.queue("other", "0", cohortName="c")
    home = "other" if how == "own" else "q"
    s.workload("large", cpu="2", priority={"priority": 1, "too-small": 1, "lowest": -1}.get(how, 0))
    s.reserve("large", cpu="2", QuotaReserved={"lastTransitionTime": "2026-01-01T00:00:05Z"})
    s.workload("small", home)
    second = {"older": 6, "newest": 4}.get(how, 5)
    s.reserve("small", home, QuotaReserved={"lastTransitionTime": f"2026-01-01T00:00:0{second}Z"})
    preempts(s, "large", cpu="2" if how == "too-small" else "1")


@case(ENDS, breaks="loop beside-others", lawful="twice new-cause")
def preempts_again(s, how):
    s.queue(preemption=LOWER)
    s.run("low")
    s.workload("high", priority=1)
    for turn in range(2 if how == "twice" else 3):
        s.preempt("low", "high")
        s.release("low")
        s.resume("low")
        if how == "beside-others":
            s.create("Node", f"node-{turn}", {}, namespace="")
            s.create("ClusterQueue", f"unrelated-{turn}", {})
        if how == "new-cause":
            s.edit("high", priority=2 + turn)


@case(COHORT, breaks="nominal priority", lawful="higher newcomer strict")
def quota_is_freed(s, how):
    own = how in ("nominal", "newcomer", "strict")
    s.queue("a", "1" if own else "0", cohortName="c")
    s.queue("b", "0", cohortName="c", queueingStrategy="StrictFIFO" if how == "strict" else "BestEffortFIFO")
    s.queue("lender", "0" if own else "1", cohortName="c")
    s.run("running", "b")
    s.workload("loser", "a", priority=5 if how == "priority" else 0)
    s.status("loser", QuotaReserved=False)
    if how != "newcomer":
        s.workload("winner", "b", priority=1)
    s.wait()
    s.delete("running")
    if how == "newcomer":
        s.workload("winner", "b")
    s.reserve("winner", "b")


def failed(tell, variant):
    story = Setup()
    tell(story, variant)
    return [each.check for each in story.judge().violations]


@case(
    "sound-node-is-kept",
    breaks="untainted by-check by-flavor",
    lawful="untolerated timed other-pod-set not-ready just-recovered deleted flavor-just-edited",
)
def node_is_called_unhealthy(s, how):
    s.topology(n1="a")
    s.gang("wl", 1)
    s.place("wl", "1", n1=1)
    toleration = TAINT | ({"tolerationSeconds": 1} if how == "timed" else {})
    if how in ("by-check", "timed", "other-pod-set"):
        update = {"name": "other" if how == "other-pod-set" else "main", "tolerations": [toleration]}
        s.status("wl", admissionChecks=[{"name": "c", "state": "Ready", "podSetUpdates": [update]}])
    if how == "by-flavor":
        s.edit("f", tolerations=[toleration])
    if how in ("not-ready", "just-recovered"):
        s.status("n1", Ready=False)
    elif how == "deleted":
        s.delete("n1")
    elif how != "untainted":
        s.edit("n1", taints=[TAINT])
    s.wait()
    if how == "just-recovered":
        s.status("n1", Ready=True)
    if how == "flavor-just-edited":
        s.edit("f", tolerations=[toleration])
    s.status("wl", unhealthyNodes=[{"name": "n1"}])


@case("bound-pod-keeps-its-place", breaks="moved", lawful="kept unbound group job gate-off")
def node_of_a_pod_is_replaced(s, how):
    s.config["featureGates"] = {"SkipReassignmentForPodOwnedWorkloads": False} if how == "gate-off" else {}
    s.topology(n1="a", n2="a")
    labels = {"kueue.x-k8s.io/pod-group-name": "wl"} if how == "group" else {}
    if how == "job":
        s.job("owner")
    else:
        s.create("Pod", "owner", pod_spec(nodeName="" if how == "unbound" else "n1"), labels=labels)
    s.workload("wl", owner="owner")
    s.place("wl", "1", n1=1)
    s.delete("n1")
    s.place("wl", "1", **{"n1" if how == "kept" else "n2": 1})


@case("idle-workload-gets-no-quota", breaks="podless inactive", lawful="replaced reactivated in-flight")
def evicted_workload_returns(s, how):
    s.queue()
    s.run("wl")
    if how in ("inactive", "reactivated"):
        s.edit("wl", active=False)
    s.status("wl", Evicted=True, WaitingForReplacementPods=how in ("podless", "replaced"))
    s.release("wl")
    if how in ("replaced", "in-flight"):
        s.status("wl", WaitingForReplacementPods=how == "in-flight")
    if how == "reactivated":
        s.edit("wl", active=True)
    s.resume("wl")


@pytest.mark.parametrize(("check", "tell", "variant"), CASES["breaks"])
def test_a_history_that_breaks_it_fails(check, tell, variant):
    assert failed(tell, variant) == [check]


@pytest.mark.parametrize(("check", "tell", "variant"), CASES["lawful"])
def test_a_lawful_neighbour_passes(check, tell, variant):
    assert failed(tell, variant) == []


def test_the_model_says_why_work_waits():
    s = Setup()
    s.queue()
    s.workload("large", cpu="2")
    s.workload("lost", "nowhere")
    assert [str(answer) for _, answer in waiting(s.state())] == [
        "cannot be admitted, because it needs 2 cpu of flavor f, and ClusterQueue q has 1 left",
        "cannot be admitted, because LocalQueue ns/to-nowhere does not exist",
    ]


@pytest.mark.parametrize("seed", range(15))
def test_a_workload_must_be_admitted_exactly_when_that_overdraws_no_quota(seed):
    """Against the invariants of quota, whose arithmetic is separate, in random trees of cohorts."""
    dice, s = random.Random(seed), Setup()

    def limits(most):
        return {key: str(dice.randint(0, most)) for key in ("borrowingLimit", "lendingLimit") if dice.random() < 0.4}

    s.create("Cohort", "left", {"parentName": "root", "resourceGroups": quotas("2", **limits(2))})
    for name in "abc":
        s.queue(name, str(size := dice.randint(0, 3)), limits(size), cohortName=dice.choice(["root", "left"]))
    s.wait()
    for number in range(6):
        name, queue, cpu = f"wl{number}", dice.choice("abc"), str(dice.randint(1, 3))
        s.workload(name, queue, cpu=cpu)
        answer = decide(s.state(), s.records[-1])
        s.reserve(name, queue, cpu=cpu)
        assert answer.outcome is (Outcome.CANNOT if s.judge().violations else Outcome.MUST)
        if answer.cannot:
            del s.records[-2:]
