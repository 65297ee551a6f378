"""MultiKueue's invariants: histories that break each, and lawful ones that only look broken by their arrival order."""

import copy

import pytest

from abeyance import registry
from abeyance.history import Change, ClusterInfo, ComponentInfo, End, Header, History, Note
from abeyance.judge import Invariant, judge
from abeyance.systems.multikueue.invariants.rules import status_rule
from abeyance.systems.multikueue.invariants.surveys import survey_data
from abeyance.systems.multikueue.kinds import CONTROLLER, ORIGIN_LABEL

OURS = [each for each in registry.of(Invariant).values() if ".multikueue." in each.__module__]
OURS = [each for each in OURS if not each.__module__.endswith(".progress")]  # See test_progress.py.
MANAGER, ONE, TWO = "manager", "one", "two"
RUNNING = {"startTime": "2026-01-01T00:00:00Z", "active": 1}
SET_RUNNING = {"replicatedJobsStatus": [{"active": 1}]}


def conditions(*types, reason=""):
    return {"conditions": [{"type": each, "status": "True", "reason": reason} for each in types]}


DONE = {"succeeded": 1, **conditions("Complete")}


class Fleet:
    """One job, `job`, and its Workload, `wl`, on each cluster. Each record arrives a millisecond after the last."""

    def __init__(self, version="v0.17.8", kind="Job", **options):
        kueue = {"kueue": ComponentInfo(version)}
        roles = {MANAGER: "manager", ONE: "worker", TWO: "worker"}
        clusters = {name: ClusterInfo(role, components=kueue) for name, role in roles.items()}
        self.header, self.kind = Header("test_fleet", clusters, options=options), kind
        self.records, self.objects, self.versions, self.t = [], {}, dict.fromkeys(roles, 0), 0.0
        self.create(MANAGER, kind, "job", {"suspend": True, "managedBy": CONTROLLER})
        self.create(MANAGER, "Workload", "wl", {}, owner="job")

    def create(self, cluster, kind, name, spec, *, owner=None, labels=None):
        metadata = {"name": name, "namespace": "ns", "uid": f"{cluster}-{name}", "labels": labels or {}}
        metadata["ownerReferences"] = [{"uid": f"{cluster}-{owner}"}] if owner else []
        self.objects[cluster, name] = {"kind": kind, "metadata": metadata, "spec": spec}
        self.emit("created", cluster, name)

    def change(self, cluster, name, status=None, **spec):
        obj = self.objects[cluster, name]
        obj["spec"] |= spec
        obj |= {} if status is None else {"status": status}
        self.emit("changed", cluster, name)

    def emit(self, op, cluster, name):
        self.t += 0.001
        self.versions[cluster] += 1
        self.objects[cluster, name]["metadata"]["resourceVersion"] = str(self.versions[cluster])
        self.records.append(Change(self.t, cluster, op, copy.deepcopy(self.objects[cluster, name])))

    def note(self, what="claim", text="", cluster="", **data):
        self.t += 0.001
        self.records.append(Note(self.t, what, text, cluster, data))

    def survey(self, **ahead):
        """`ahead` is how many changes each cluster has made that have not arrived yet."""
        versions = {name: version + ahead.get(name, 0) for name, version in self.versions.items()}
        self.note("step", **survey_data(self.t + 0.0005, versions))

    def cut(self, worker):
        self.note("fault", cluster=worker, id="1", kind="cut")
        self.note("healed", cluster=worker, id="1", kind="cut")

    def reserve(self):
        self.change(MANAGER, "wl", conditions("QuotaReserved"))

    def send(self, worker=ONE, status=RUNNING):
        labels = {ORIGIN_LABEL: "multikueue", "kueue.x-k8s.io/prebuilt-workload-name": "wl"}
        self.create(worker, "Workload", "wl", {}, labels=labels)
        self.create(worker, self.kind, "job", {"suspend": False}, labels=labels)
        self.change(worker, "job", status)

    def finish(self):
        self.change(MANAGER, "wl", conditions("QuotaReserved", "Finished", reason="Succeeded"))

    def judge(self, check, *, last_step=True):
        if last_step:
            self.note()
        chosen = [each for each in OURS if each.id == check]
        return judge(History(self.header, [*self.records, End(self.t)]), invariants=chosen, defects=())

    def broken(self, check, **options):
        result = self.judge(check, **options)
        assert result.judged[check] > 0
        return [each.check for each in result.violations] == [check]


@pytest.mark.parametrize(
    ("version", "job", "others"),
    [
        ("v0.9.1", "always", "always"),
        ("v0.9.3", "strict", "always"),
        ("v0.9.4", "strict", "strict"),
        ("v0.10.1", "strict", "always"),
        ("v0.10.2", "strict", "strict"),
        ("v0.14.7", "strict", "always"),
        ("v0.14.8", "unless-active", "always"),
        ("v0.15.1", "strict", "strict"),
        ("v0.15.2", "strict", "always"),
        ("v0.16.8", "unless-active", "always"),
        ("v0.16.9", "unless-stopped", "always"),
        ("v0.17.3", "unless-active", "always"),
        ("v0.17.4", "unless-stopped", "always"),
        (None, "unless-stopped", "always"),
    ],
)
def test_rule_by_release(version, job, others):
    header = Fleet(version).header
    assert [status_rule(header, MANAGER, kind).name for kind in ("Job", "MPIJob")] == [job, others]


@pytest.mark.parametrize("late", [False, True], ids=["worker-first", "manager-first"])
@pytest.mark.parametrize(
    ("version", "kind", "strict", "status", "forbidden"),
    [
        ("v0.17.0", "Job", False, RUNNING, True),
        ("v0.17.0", "Job", False, DONE, True),
        ("v0.17.8", "Job", False, RUNNING, True),
        ("v0.17.8", "Job", False, DONE, False),
        ("v0.17.8", "Job", True, DONE, True),
        ("v0.17.8", "JobSet", False, SET_RUNNING, False),
        ("v0.17.8", "JobSet", True, SET_RUNNING, True),
        ("v0.10.2", "JobSet", False, SET_RUNNING, True),
    ],
)
def test_status_on_a_suspended_job(version, kind, strict, status, forbidden, late):
    fleet = Fleet(version, kind, strict_status=strict)
    steps = [lambda: fleet.send(status=status), lambda: fleet.change(MANAGER, "job", status)]
    for step in reversed(steps) if late else steps:
        step()
    assert fleet.broken("status-while-suspended") is forbidden


@pytest.mark.parametrize("version", ["v0.17.0", "v0.17.8"])
def test_status_may_follow_an_eviction(version):
    fleet = Fleet(version)
    fleet.send()
    fleet.change(MANAGER, "job", suspend=False)
    fleet.change(MANAGER, "job", RUNNING)
    fleet.change(MANAGER, "job", suspend=True)
    fleet.change(MANAGER, "job", {"active": 1})
    fleet.change(ONE, "job", conditions("Suspended"), suspend=True)
    fleet.change(MANAGER, "job", conditions("Suspended"))
    assert not fleet.broken("status-while-suspended")


def test_managers_own_condition_is_no_copy():
    fleet = Fleet(strict_status=True)
    fleet.send()
    fleet.change(MANAGER, "job", conditions("Suspended", reason="MultiKueueAdapter"))
    assert not fleet.broken("status-while-suspended")


def test_report_says_which_rule_applied():
    (notice,) = Fleet("v0.17.0").judge("status-while-suspended").notices
    assert 'rule "unless-active" applied to Job (Kueue v0.17.0)' in notice


@pytest.mark.parametrize(("unarrived", "broken"), [(0, True), (1, False)])
def test_two_copies_overlap_only_if_a_survey_saw_both(unarrived, broken):
    fleet = Fleet()
    fleet.send(ONE)
    fleet.send(TWO)
    fleet.survey(one=unarrived)
    fleet.emit("deleted", ONE, "job")
    assert fleet.broken("one-worker-at-a-time") is broken


@pytest.mark.parametrize("cut", [False, True])
def test_two_copies_at_the_end_are_excused_only_by_a_cut(cut):
    fleet = Fleet()
    fleet.send(ONE)
    if cut:
        fleet.cut(ONE)
    fleet.send(TWO)
    assert fleet.broken("one-worker-at-a-time") is not cut


def test_copy_that_arrives_during_the_closing_fence_proves_no_overlap():
    fleet = Fleet()
    fleet.send(ONE)
    fleet.note()
    fleet.send(TWO)
    assert not fleet.broken("one-worker-at-a-time", last_step=False)


@pytest.mark.parametrize(("cluster", "broken"), [(MANAGER, True), (ONE, False)])
def test_pod_belongs_on_the_worker(cluster, broken):
    fleet = Fleet()
    fleet.send()
    fleet.create(cluster, "Pod", "pod", {}, owner="job")
    assert fleet.broken("no-pod-on-manager") is broken


def test_dispatch_with_no_reservation_ever():
    fleet = Fleet()
    fleet.send()
    assert fleet.broken("dispatch-after-reservation")


@pytest.mark.parametrize(("unarrived", "broken"), [(0, True), (1, False)])
def test_dispatch_is_early_only_if_a_survey_came_between(unarrived, broken):
    fleet = Fleet()
    fleet.send()
    fleet.survey(manager=unarrived)
    fleet.reserve()
    assert fleet.broken("dispatch-after-reservation") is broken


@pytest.mark.parametrize(
    ("final", "broken"),
    [
        (DONE, False),
        ({**DONE, "ready": 0}, False),
        ({**DONE, "cluster": {"desiredGPU": "0", "head": {}}}, False),
        ({**DONE, "cluster": {"desiredGPU": "1"}}, True),
        ({}, True),
        ({**DONE, "succeeded": 2}, True),
    ],
)
def test_final_status(final, broken):
    fleet = Fleet()
    fleet.change(MANAGER, "job", final)
    fleet.finish()
    fleet.send(status=DONE)
    assert fleet.broken("final-status-equals-workers") is broken


@pytest.mark.parametrize(
    ("seconds", "removed", "cut", "broken"),
    [(6, False, False, True), (6, True, False, False), (1, False, False, False), (6, False, True, False)],
)
def test_copy_of_a_finished_job(seconds, removed, cut, broken):
    fleet = Fleet()
    fleet.reserve()
    fleet.send()
    if cut:
        fleet.cut(ONE)
    fleet.finish()
    fleet.emit("deleted", ONE, "wl")
    fleet.t += seconds
    if removed:
        fleet.emit("deleted", ONE, "job")
    assert fleet.broken("remote-copies-removed") is broken


@pytest.mark.parametrize("by_scenario", [False, True])
def test_deleted_namesake(by_scenario):
    fleet = Fleet()
    fleet.create(ONE, "Job", "job", {}, labels={"abeyance.dev/scenario": "tag"})
    if by_scenario:
        fleet.note("step", "remove it", ONE, deletes="Job job")
    fleet.emit("deleted", ONE, "job")
    assert fleet.broken("foreign-objects-left-alone") is not by_scenario


def test_a_single_cluster_is_not_judged_by_them():
    header = Header("test_single", {"main": ClusterInfo(components={"kueue": ComponentInfo("v0.17.8")})})
    assert judge(History(header, [End(0)]), invariants=OURS, defects=()).judged == {}
