"""The invariants of optional features: histories that break them, and their lawful neighbours."""

import pytest
from invariants.story import pod_spec
from invariants.test_modelled import HOST, Setup

from abeyance import registry
from abeyance.judge import Invariant

KUEUE = "kueue.x-k8s.io/"
ELASTIC = {KUEUE + "elastic-job": "true"}
INVARIANTS = registry.of(Invariant)
CASES = {"breaks": [], "lawful": []}


def case(check, **outcomes):
    def register(tell):
        for outcome, variants in outcomes.items():
            CASES[outcome] += [pytest.param(check, tell, how, id=f"{tell.__name__}-{how}") for how in variants.split()]

    return register


def told(check, tell, how):
    story = Setup()
    tell(story, how)
    story.wait()
    return story.judge(invariants=[INVARIANTS[check]])


def scaled_up(s):
    """The Job runs one pod on the slice `old`, and has the slice `new` for two."""
    s.queue(cpu="2")
    s.job(suspend=False, annotations=ELASTIC)
    s.workload("old", owner="job", annotations=ELASTIC)
    s.reserve("old")
    s.pod("first")
    replaces = {KUEUE + "workload-slice-replacement-for": "ns/old"}
    s.workload("new", count=2, owner="job", annotations=ELASTIC | replaces)


@case("elastic-pods-fit-slice", breaks="pending checked never-gated shrunk", lawful="admitted replacing just-shrunk")
def pod_of_a_larger_job(s, how):
    scaled_up(s)
    if how in ("admitted", "checked", "shrunk", "just-shrunk"):
        s.reserve("new", cpu="2", count=2, Admitted=how != "checked")
    if how.endswith("shrunk"):
        s.edit("new", podSets=s.objects["old"]["spec"]["podSets"])
        s.wait(6 if how == "shrunk" else 1)
    if how == "replacing":
        s.status("first", phase="Succeeded")
    s.pod("second", schedulingGates=[] if how == "never-gated" else [{"name": KUEUE + "elastic-job"}])
    s.edit("second", schedulingGates=[])


@case("slice-keeps-its-flavor", breaks="moved", lawful="stayed evicted")
def flavor_of_a_new_slice(s, how):
    scaled_up(s)
    if how == "evicted":
        s.status("old", Evicted=True)
    given = {"name": "main", "count": 2, "flavors": {"cpu": "f" if how == "stayed" else "g"}}
    s.reserve("new", admission={"clusterQueue": "q", "podSetAssignments": [given]})


@case("replaced-slice-finishes", breaks="kept", lawful="finished deleted waiting")
def end_of_an_old_slice(s, how):
    scaled_up(s)
    if how != "waiting":
        s.reserve("new", cpu="2", count=2)
    if how == "finished":
        s.status("old", Finished=True)
    if how == "deleted":
        s.delete("old")


@case("pods-follow-assignment", breaks="astray crowded swapped", lawful="ranked unranked successor reassigned")
def ungated_pods(s, how):
    s.topology(a="left", b="left", c="left")
    s.job(suspend=False, size=2)
    s.edit("job", completions=2)
    s.workload("wl", count=2, owner="job")
    s.place("wl", "2", a=1, b=1)
    if how == "reassigned":
        s.place("wl", "2", b=1, c=1)
    hosts = {"astray": "ac", "crowded": "aa", "successor": "aa", "ranked": "ab", "reassigned": "cb"}.get(how, "ba")
    for index, host in enumerate(hosts):
        rank = {} if how in ("unranked", "crowded") else {"batch.kubernetes.io/job-completion-index": str(index)}
        gated, name = pod_spec(schedulingGates=[{"name": KUEUE + "topology"}]), f"pod-{index}"
        s.create("Pod", name, gated, owner="job", labels={KUEUE + "podset": "main", **rank})
        s.edit(name, schedulingGates=[], nodeSelector={HOST: host})
        if how == "successor":
            s.status(name, phase="Failed")


def assigned(name, **pods):
    values = [{"individual": {"roots": list(pods)}}]
    part = {"domainCount": len(pods), "valuesPerLevel": values, "podCounts": {"individual": list(pods.values())}}
    places = {"levels": [HOST], "slices": [part]}
    return {"name": name, "count": sum(pods.values()), "flavors": {"cpu": "f"}, "topologyAssignment": places}


def place(s, request, *assignments):
    pods = {"template": {"spec": pod_spec()}, "topologyRequest": request}
    pod_sets = [{"name": each["name"], "count": each["count"], **pods} for each in assignments]
    s.create("Workload", "wl", {"queueName": "to-q", "podSets": pod_sets})
    s.reserve("wl", admission={"clusterQueue": "q", "podSetAssignments": list(assignments)})


@case("topology-assignment-fits", breaks="apart", lawful="together ungrouped")
def leader_and_worker(s, how):
    s.topology(a="left", b="left", c="right")
    request = {"required": "rack"} | ({} if how == "ungrouped" else {"podSetGroupName": "team"})
    place(s, request, assigned("leader", a=1), assigned("worker", **{"b" if how == "together" else "c": 1}))


@case("topology-assignment-fits", breaks="outer inner", lawful="whole")
def layers_of_slices(s, how):
    s.topology(a="left", b="left", c="right", d="left")
    layers = [{"topology": "rack", "size": 4}, {"topology": HOST, "size": 2}]
    pods = {"outer": {"a": 2, "c": 2}, "inner": {"a": 2, "b": 1, "d": 1}, "whole": {"a": 2, "b": 2}}[how]
    place(s, {"podsetSliceRequiredTopologyConstraints": layers}, assigned("main", **pods))


@case("lighter-user-goes-first", breaks="heavy", lawful="light weighed cheap close unsampled too-large room-for-both")
def turn_of_two_users(s, how):
    s.config["admissionFairSharing"] = {"resourceWeights": {"cpu": 0} if how == "cheap" else {}}
    s.queue(cpu="2", admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})
    s.create("LocalQueue", "to-light", {"clusterQueue": "q"})
    s.edit("to-q", fairSharing={"weight": 10 if how == "weighed" else 1})
    s.run("holder", cpu="2")
    size = "1" if how == "room-for-both" else "2"
    for name, queue in (("heavy", "q"), ("light", "light")):
        s.workload(name, queue, cpu="3" if (how, name) == ("too-large", "light") else size)
        s.status(name, QuotaReserved=False)
    for tick in range(1 if how == "unsampled" else 2):
        for name, cpu in (("to-q", "1"), ("to-light", "900m" if how == "close" else "200m")):
            report = {"consumedResources": {"cpu": cpu}, "lastUpdate": str(tick)}
            s.status(name, fairSharing={"admissionFairSharingStatus": report})
    s.wait(3)
    s.delete("holder")
    s.reserve("light" if how == "light" else "heavy", cpu=size)


def awaiting_nodes(s, **config):
    s.header.options["kinds"].append("ProvisioningRequest")
    s.create("ProvisioningRequestConfig", "config", config, namespace="")
    spec = {"controllerName": KUEUE + "provisioning-request", "parameters": {"name": "config"}}
    s.create("AdmissionCheck", "check", spec, namespace="")
    s.workload("wl", count=2)
    s.reserve("wl", cpu="2", count=2, Admitted=False, admissionChecks=[{"name": "check", "state": "Pending"}])


def request(s, count=2, **conditions):
    s.create("ProvisioningRequest", "request", {"podSets": [{"count": count}]}, owner="wl")
    s.status("request", **conditions)


@case("ready-means-provisioned", breaks="unasked accepted too-few stale", lawful="provisioned just-gone unmanaged")
def check_turns_ready(s, how):
    awaiting_nodes(s, managedResources=["memory" if how == "unmanaged" else "cpu"])
    if how not in ("unasked", "unmanaged"):
        request(s, 1 if how == "too-few" else 2, Accepted=True, Provisioned=how != "accepted")
    if how in ("stale", "just-gone"):
        s.delete("request")
        s.wait(6 if how == "stale" else 1)
    s.status("wl", admissionChecks=[{"name": "check", "state": "Ready"}])


@case(
    "provisioning-moves-on",
    breaks="unasked unmanaged Provisioned Failed BookingExpired",
    lawful="Accepted heard evicted unconfigured",
)
def check_stays_pending(s, how):
    awaiting_nodes(s, managedResources=["memory"] if how == "unmanaged" else [])
    if how[0].isupper():
        request(s, **{how: True})
    if how == "heard":
        request(s, Failed=True)
        s.status("wl", admissionChecks=[{"name": "check", "state": "Retry"}])
    if how == "evicted":
        s.status("wl", Evicted=True)
    if how == "unconfigured":
        s.delete("config")


@pytest.mark.parametrize(("check", "tell", "how"), CASES["breaks"])
def test_a_broken_promise_is_reported_once(check, tell, how):
    result = told(check, tell, how)
    assert [each.check for each in result.violations] == [check]
    assert result.judged[check] > 0


@pytest.mark.parametrize(("check", "tell", "how"), CASES["lawful"])
def test_a_lawful_neighbour_passes(check, tell, how):
    assert told(check, tell, how).violations == []


@pytest.mark.parametrize("outcome", CASES)
def test_every_invariant_of_a_feature_has_a_history(outcome):
    ours = {name for name, each in INVARIANTS.items() if ".invariants.features." in each.__module__}
    assert {each.values[0] for each in CASES[outcome]} >= ours
