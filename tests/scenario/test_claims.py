"""`eventually` and `never`, through a real session on the stand-in backend."""

import itertools
import threading
from contextlib import suppress

import pytest
from scenario.stand_in_backend import MANY_CLUSTERS, dependent

from abeyance import has_pod, has_status, job, succeeded
from abeyance.errors import Inconclusive
from abeyance.kube import Ref
from abeyance.scenario.conditions import satisfies
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle


def start_pod(work, name="pod", phase="Running"):
    return work.cluster.kube.create(dependent(work.first.object, "Pod", name, status={"phase": phase}))


def set_status(work, **status):
    work.cluster.kube.patch(work.ref, {"status": status})


def test_eventually_waits_for_its_condition(session, cluster, meanwhile):
    work = cluster.create(job())
    with meanwhile(lambda _: start_pod(work), every=0.2, times=1):
        cluster.eventually(has_pod(work))
        assert Ref("v1", "Pod", "pod", work.namespace) in cluster.kube.objects
    assert session.conclude().verdict == "passed"


def test_eventually_fails_only_once_its_time_is_up(session, cluster):
    work, begun = cluster.create(job()), session.recording.now()
    with pytest.raises(Broken, match="has a pod"):
        cluster.eventually(has_pod(work), within=0.3)
    assert session.recording.now() - begun >= 0.3


def test_eventually_is_not_satisfied_by_the_past(cluster):
    work = cluster.create(job())
    set_status(work, active=1)
    work.patch({"status": {"active": 0}})
    with pytest.raises(Broken):
        cluster.eventually(has_status(work, active=1), within=0.1)


def test_never_waits_for_its_witness(session, cluster, meanwhile):
    work = cluster.create(job())
    with meanwhile(lambda _: set_status(work, seen=1), every=0.2, times=1):
        cluster.never(has_pod(work), until=has_status(work, seen=1))
        assert work.read()["status"] == {"seen": 1}
    assert session.conclude().verdict == "passed"


def test_never_sees_a_brief_state_whose_watch_is_behind(cluster, meanwhile):
    work = cluster.create(job())
    cluster.kube.lagging.add("Pod")

    def misbehave(_):
        cluster.kube.delete(Ref.of(start_pod(work)))
        set_status(work, seen=1)
        threading.Timer(0.1, cluster.kube.catch_up).start()

    with meanwhile(misbehave, every=0.2, times=1), pytest.raises(Broken, match="never"):
        cluster.never(has_pod(work), until=has_status(work, seen=1))


def test_never_ends_at_its_witness(cluster):
    work = cluster.create(job())
    set_status(work, seen=1)
    start_pod(work)
    cluster.never(has_pod(work), until=has_status(work, seen=1))
    assert cluster.session.conclude().claims == 1


def test_never_with_no_witness_is_inconclusive(cluster):
    work = cluster.create(job())
    with pytest.raises(Inconclusive, match="no witness"):
        cluster.never(has_pod(work), until=has_status(work, seen=1), within=0.1)


def test_frozen_operator_decides_nothing(session, cluster):
    work = cluster.create(job())
    session.lease.backend.operator("main", "stand-in").pause()
    set_status(work, seen=1)
    with pytest.raises(Inconclusive, match="was not running"):
        cluster.never(has_pod(work), until=has_status(work, seen=1))
    with pytest.raises(Inconclusive, match="was not running"):
        cluster.eventually(has_pod(work), within=0.1)


def expire(cluster):
    cluster.eventually(has_pod(cluster.create(job())), within=0.05)


def accept(cluster):
    with cluster.refuses("anything"):
        cluster.create(job())


def lack_a_witness(cluster):
    work = cluster.create(job())
    cluster.never(has_pod(work), until=succeeded(work), within=0.05)


def mistake(cluster):
    cluster.eventually(satisfies(cluster.create(job()), "is odd", lambda obj: obj["odd"]))


@pytest.mark.parametrize(
    ("claim", "violations", "doubts"), [(expire, 1, 0), (accept, 1, 0), (lack_a_witness, 0, 1), (mistake, 0, 1)]
)
@pytest.mark.parametrize("swallowed", [True, False])
def test_claim_that_does_not_hold_is_recorded_once(session, cluster, claim, violations, doubts, swallowed):
    cluster.eventually(satisfies(cluster.create(job()), "exists", bool))
    with pytest.raises((Broken, Exception)) as raised:
        claim(cluster)
    if not swallowed:
        session.report(raised.value)
    judgement = session.conclude()
    assert (len(judgement.violations), len(judgement.doubts)) == (violations, doubts)


def test_claim_that_is_still_awaited_at_the_end_is_a_doubt(session, cluster):
    work, waiting = cluster.create(job()), threading.Event()
    cluster.eventually(satisfies(work, "exists", bool))

    def wait():
        with suppress(Broken):
            cluster.eventually(satisfies(work, "is done", lambda obj: waiting.set() or "status" in obj))

    (thread := threading.Thread(target=wait)).start()
    waiting.wait()
    judgement = session.conclude()
    set_status(work, done=1)
    thread.join()
    assert judgement.doubts == ['"eventually Job job-1 is done" was never decided: the scenario ended first']


def test_claim_about_what_is_not_recorded_is_inconclusive(cluster):
    theirs = Handle(cluster, cluster.kube.create(job() | {"metadata": {"name": "theirs", "namespace": "default"}}))
    start_pod(theirs)
    ours = cluster.create(job())
    set_status(ours, seen=1)
    with pytest.raises(Inconclusive, match="not recorded"):
        cluster.never(has_pod(theirs), until=has_status(ours, seen=1))


def advance(obj, api):
    """Each turn is a phase that the object has not been in."""
    return lambda turn: api.patch(Ref.of(obj), {"status": {"phase": f"phase-{turn}"}})


def test_wait_on_an_advancing_pipeline_is_inconclusive(cluster, meanwhile):
    run = cluster.create({"apiVersion": "stand.in/v1", "kind": "Workflow"})

    def finish_a_task(turn):
        set_status(run, nodes={str(turn): {"name": f"{run.name}.task-{turn}", "phase": "Succeeded"}})

    with meanwhile(finish_a_task), pytest.raises(Inconclusive, match=r"was advancing .*task-\d+ Succeeded"):
        cluster.eventually(has_status(run, phase="Succeeded"), within=1)


def test_wait_on_a_job_whose_copy_advances_is_inconclusive(begin, meanwhile):
    manager, worker, *_ = begin(MANY_CLUSTERS).clusters.values()
    work, copy = manager.create(job()), worker.create(job())
    with meanwhile(advance(start_pod(copy), worker.kube)), pytest.raises(Inconclusive, match="was advancing"):
        manager.eventually(succeeded(work), within=1)


@pytest.mark.parametrize("conduct", ["stalls", "rewrites", "flaps", "replaces", "retries", "serves another"])
def test_wait_on_a_subject_that_gets_nowhere_fails(cluster, meanwhile, conduct):
    work, other = cluster.create(job()), cluster.create(job())
    run = cluster.kube.create(dependent(work.first.object, "Workflow", "run"))
    flap, onward = itertools.cycle(["True", "False"]), advance(start_pod(work), cluster.kube)

    def retry(turn):
        node = {"name": f"run.task({turn})", "phase": "Failed"}
        cluster.kube.patch(Ref.of(run), {"status": {"nodes": {str(turn): node}}})

    acts = {
        "stalls": lambda turn: turn < 3 and onward(turn),
        "rewrites": lambda turn: set_status(work, conditions=[{"type": "A", "status": "False", "message": str(turn)}]),
        "flaps": lambda _: set_status(work, conditions=[{"type": "A", "status": next(flap)}]),
        "replaces": lambda turn: start_pod(work, f"pod-{turn}", "Failed"),
        "retries": retry,
        "serves another": advance(other.first.object, cluster.kube),
    }
    with meanwhile(acts[conduct], every=0.02), pytest.raises(Broken, match="has succeeded"):
        cluster.eventually(succeeded(work), within=0.6)
