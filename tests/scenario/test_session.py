"""A session, its recorder and its pool, on the stand-in backend."""

from contextlib import nullcontext

import pytest
from scenario.stand_in_backend import ENVIRONMENT, StandInBackend, dependent

from abeyance import has_pod, has_status, job
from abeyance.errors import NotRun, SetupError
from abeyance.history import Change, read
from abeyance.scenario.findings import Broken


def recorded(session):
    session.conclude()
    return [each.subject for each in read(session.recording.path).records if isinstance(each, Change)]


def job_in(namespace):
    return job() | {"metadata": {"name": "guest", "namespace": namespace}}


def test_history_is_in_the_true_order_and_has_no_markers(session, cluster):
    cluster.kube.lagging.add("Job")
    work = cluster.create(job())
    cluster.kube.create(dependent(work.first.object, "Pod", "pod"))
    cluster.eventually(has_pod(work))
    cluster.kube.catch_up()
    assert recorded(session) == ["Job job-1", "Pod pod"]


def test_never_sees_a_pod_in_another_namespace(cluster):
    work = cluster.create(job_in("default"))
    cluster.kube.create(dependent(work.first.object, "Pod", "pod"))
    cluster.kube.patch(work.ref, {"status": {"seen": 1}})
    with pytest.raises(Broken):
        cluster.never(has_pod(work), until=has_status(work, seen=1))


def test_descendants_are_recorded_even_ahead_of_their_owners_and_strangers_are_not(session, cluster):
    api, work = cluster.kube, cluster.create(job_in("default"))
    api.lagging.add("Workload")
    between = api.create(dependent(work.first.object, "Workload", "between"))
    api.create(dependent(between, "Pod", "grandchild"))
    stranger = api.create(job() | {"metadata": {"name": "stranger", "namespace": "default"}})
    api.create(dependent(stranger, "Pod", "strangers"))
    session.fence("main", ["Pod"])
    api.catch_up()
    assert recorded(session) == ["Job guest", "Workload between", "Pod grandchild"]


def test_pod_of_an_unrecorded_owner_is_recorded(session, cluster):
    template = cluster.create(job_in("default") | {"kind": "Deployment"}).read()["spec"]["template"]
    metadata = template.get("metadata", {}) | {"name": "replica", "namespace": "default"}
    cluster.kube.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})
    assert recorded(session) == ["Pod replica"]


def test_crash_during_the_last_fence_fails(session, cluster):
    cluster.eventually(has_status(cluster.create(job()), active=0))
    cluster.kube.on_request = lambda *_: session.lease.backend.operator("main", "stand-in").kill()
    (violation,) = session.conclude().violations
    assert violation.check == "no-crash"
    assert "panic: the stand-in fell over" in violation.summary


def test_crash_whose_error_is_swallowed_fails(session):
    session.lease.backend.operator("main", "stand-in").kill()
    with pytest.raises(Broken):
        session.check()
    assert [each.check for each in session.conclude().violations] == ["no-crash"]


def test_teardown_removes_what_the_scenario_made(session, cluster):
    cluster.kube.create(dependent(cluster.create(job()).first.object, "Pod", "pod"))
    session.conclude()
    session.close()
    assert not [ref for ref in cluster.kube.objects if ref.namespace == session.tag and ref.kind in ("Job", "Pod")]


def test_pool_shares_clusters_until_they_are_spoiled(pool):
    with pool.lease(ENVIRONMENT) as first:
        api = first.backend.kube("main")
    with pool.lease(ENVIRONMENT) as second:
        assert (second.backend.kube("main"), second.recorder) == (api, first.recorder)
        assert second.backend.installs == [["stand-in"]]
        assert [second.spoil(), second.spoil()] == [True, False]
    with pool.lease(ENVIRONMENT) as third:
        assert third.backend.kube("main") is not api
        assert third.recorder is not first.recorder


def test_pool_tries_a_failing_set_up_once(pool, monkeypatch):
    tries = []

    def create(_):
        tries.append(1)
        raise SetupError("no room")

    monkeypatch.setattr(StandInBackend, "create", create)
    for _ in range(2):
        with pytest.raises(SetupError, match="no room"), pool.lease(ENVIRONMENT):
            pass
    assert tries == [1]


@pytest.mark.parametrize("allowed", [True, False])
def test_scenario_is_not_run_without_a_permission_that_it_names(cluster, monkeypatch, allowed):
    asked = []
    monkeypatch.setattr(type(cluster.session.lease.backend), "borrowed", True)
    monkeypatch.setattr(cluster.kube, "may", lambda *rule: asked.append(rule) or allowed, raising=False)
    with nullcontext() if allowed else pytest.raises(NotRun, match="permission to create priorityclasses"):
        cluster.needs_to_create("priorityclasses.scheduling.k8s.io")
    assert asked == [("create", "scheduling.k8s.io", "priorityclasses")]
