"""Kinds whose pods are gated: histories that break an invariant, and lawful ones that break none."""

import pytest
from invariants.story import GATE, Story, pod_spec

from abeyance import registry
from abeyance.judge import Invariant
from abeyance.judge.job_kind import QUEUE_LABEL

KUEUE = "kueue.x-k8s.io"
LWS = "leaderworkerset.x-k8s.io/leaderworkerset"
NO_POD = "suspended-starts-no-pod"
ABOUT_JOBS = [each for each in registry.of(Invariant).values() if each.watches_jobs and ".kueue." in each.__module__]


class Serving(Story):
    """The job is called `server`."""

    def __init__(self):
        super().__init__()
        self.config["integrations"]["frameworks"] += ["deployment", "statefulset", LWS]
        self.queue(cpu="8")

    def broken(self):
        self.wait()
        return sorted(each.check for each in self.judge(invariants=ABOUT_JOBS).violations)

    def server(self, kind="StatefulSet", replicas=1, *, queued=True):
        template = {"spec": pod_spec()}
        group = {"leaderWorkerTemplate": {"size": 1, "workerTemplate": template}}
        spec = {"replicas": replicas} | (group if kind == "LeaderWorkerSet" else {"template": template})
        self.create(kind, "server", spec, labels={QUEUE_LABEL: "to-q"} if queued else {})

    def member(self, name="pod", *, owner="server", group="wl", parent="statefulset", gated=True):
        labels = {QUEUE_LABEL: "to-q", f"{KUEUE}/managed": "true", "controller-revision-hash": "first"}
        labels |= {f"{KUEUE}/{key}": group for key in ("pod-group-name", "prebuilt-workload-name")}
        marks = {"pod-suspending-parent": parent, "role-hash": "main", "pod-group-serving": "true"}
        annotations = {f"{KUEUE}/{key}": value for key, value in marks.items()}
        spec = pod_spec(schedulingGates=GATE if gated else [])
        self.create("Pod", name, spec, owner=owner, labels=labels, annotations=annotations)

    def ungate(self, name="pod"):
        self.edit(name, schedulingGates=None)
        self.status(name, phase="Running")

    def serve(self):
        self.server()
        self.run("wl", owner="server")
        self.member()
        self.ungate()

    def groups(self, count):
        """Of one pod each, under the leaders' StatefulSet. None is admitted."""
        self.server("LeaderWorkerSet", count)
        self.create("StatefulSet", "leaders", {"replicas": count}, owner="server")
        for index in range(count):
            self.workload(f"wl-{index}", owner="server")
            self.member(f"pod-{index}", owner="leaders", group=f"wl-{index}", parent=LWS)


@pytest.fixture
def s():
    return Serving()


def test_an_admitted_stateful_set_is_judged_and_lawful(s):
    s.serve()
    assert s.broken() == []
    judged = s.judge(invariants=ABOUT_JOBS).judged
    assert all(judged[each] for each in (NO_POD, "pods-fit-reservation", "requests-fit-reservation"))


@pytest.mark.parametrize("gated", [True, False])
def test_an_ungated_pod_of_an_unadmitted_stateful_set_fails(s, gated):
    s.server()
    s.workload("wl", owner="server")
    s.member(gated=gated)
    s.ungate()
    assert s.broken() == ["evicted-work-stops", NO_POD]


@pytest.mark.parametrize(("newest", "text"), [("first", "ungated"), ("next", "ungated when a rollout had outdated it")])
def test_the_evidence_says_whether_a_rollout_was_under_way(s, newest, text):
    s.server()
    s.member()
    s.status("server", updateRevision=newest)
    s.ungate()
    [violation] = (each for each in s.judge().violations if each.check == NO_POD)
    assert violation.evidence[-1].text == text


def test_kueue_may_let_go_of_a_deleted_stateful_sets_pod(s):
    s.server()
    s.workload("wl", owner="server")
    s.member()
    s.delete("server")
    s.ungate()
    assert s.broken() == []


def test_a_pod_whose_parent_is_not_recorded_is_counted_as_undecided(s):
    s.member()
    assert any("not recorded" in each for each in s.judge().undecided)


@pytest.mark.parametrize("queued", [True, False])
@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "LeaderWorkerSet"])
def test_a_pod_that_kueue_overlooks_fails_if_its_job_is_queued(s, kind, queued):
    s.server(kind, queued=queued)
    owner = {"kind": "ReplicaSet", "name": "server-1a", "uid": "set"} if kind == "Deployment" else {"uid": "server"}
    labels = {"pod-template-hash": "1a", "leaderworkerset.sigs.k8s.io/name": "server"}
    s.create("Pod", "pod", pod_spec(), labels=labels, ownerReferences=[owner])
    assert s.broken() == [NO_POD] * queued


def test_a_stateful_set_must_get_its_workload(s):
    s.server()
    s.member()
    assert s.broken() == ["queued-job-gets-workload"]


def test_a_stateful_set_runs_no_more_pods_than_it_was_admitted_for(s):
    s.serve()
    s.member("extra")
    s.ungate("extra")
    assert s.broken() == ["pods-fit-reservation", "requests-fit-reservation"]


@pytest.mark.parametrize("stopped", [True, False])
def test_an_evicted_stateful_sets_pods_are_replaced_by_gated_ones(s, stopped):
    s.serve()
    s.status("wl", Evicted=True)
    if stopped:
        s.delete("pod")
        s.member("replacement")
        s.release("wl")
    assert s.broken() == ([] if stopped else ["evicted-work-stops"])


@pytest.mark.parametrize(
    ("replicas", "released", "broken"),
    [(0, True, []), (0, False, ["quota-comes-back"]), (1, True, ["quota-kept-while-needed"])],
)
def test_quota_goes_back_when_the_replicas_do(s, replicas, released, broken):
    s.serve()
    s.wait()
    s.edit("server", replicas=replicas)
    if released:
        s.release("wl")
    s.delete("pod")
    assert s.broken() == broken


@pytest.mark.parametrize("started", [0, 1])
def test_a_group_runs_on_its_own_admission_only(s, started):
    s.groups(2)
    s.reserve("wl-0")
    s.ungate(f"pod-{started}")
    assert s.broken() == (["admitted-work-starts", "evicted-work-stops", NO_POD] if started else [])


@pytest.mark.parametrize("surging", [True, False])
def test_a_group_that_has_gone_leaves_no_workload(s, surging):
    s.groups(2)
    s.edit("server", replicas=1)
    s.status("server", replicas=2 if surging else 1)
    assert s.broken() == ([] if surging else ["one-workload-per-job"])
