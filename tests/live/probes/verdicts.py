"""One scenario for each way to end."""

import pytest

from abeyance import Need, admitted, core, declined, has_pod, job, needs, pod, running, suspended

pytestmark = core


def test_passes(cluster, kueue):
    cluster.eventually(running(cluster.create(job(kueue.queue(cpu=1)))))


def test_brief_pod_counts(cluster):
    brief = cluster.create(pod())
    brief.delete()
    cluster.never(has_pod(brief), until=running(cluster.create(pod())))


def test_wait_expires(cluster, kueue):
    cluster.eventually(admitted(cluster.create(job(kueue.queue(cpu=0)))), within=1, hint="raise the quota")


def test_past_state_does_not_satisfy_a_later_wait(cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=1)))
    cluster.eventually(running(work))
    cluster.eventually(suspended(work), within=1)


def test_witness_was_there_already(cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=0)))
    cluster.never(has_pod(work), until=suspended(work))


def test_assertion(cluster):
    assert cluster.name == "another"


def test_mistake(cluster):
    return cluster.no_such_thing


def test_exercises_nothing(cluster):
    pass


@needs(Need.CONTAINERS)
def test_needs_containers(cluster):
    pytest.fail("it ran")


def test_invalid_write(cluster):
    cluster.create(job(pods=-1))


def test_refusal_that_does_not_come(cluster):
    with cluster.refuses("anything"):
        cluster.create(job(spec={"suspend": True}))


def test_holds_credentials(cluster, kueue):
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "s3cr3t-in-a-secret"}}
    cluster.create(secret).patch({"stringData": {"key": "s3cr3t-in-a-patch"}})
    body = job(kueue.queue(cpu=0))
    body["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "HF_TOKEN", "value": "s3cr3t-in-a-variable"}]
    work = cluster.create(body)
    cluster.never(has_pod(work), until=declined(work))
