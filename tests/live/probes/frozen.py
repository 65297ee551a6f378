"""A "never" that would hold, while Kueue cannot act."""

from contextlib import contextmanager

import pytest

from abeyance import alone, declined, has_pod, job, pending, running, sentinel, unschedulable

pytestmark = alone


@contextmanager
def behind_our_back(kueue):
    process = kueue.cluster.session.lease.backend.operator("main", "kueue")
    process.pause()
    try:
        yield
    finally:
        process.resume()


@pytest.fixture(params=[lambda kueue: kueue.operator.paused(), behind_our_back], ids=["fault", "unannounced"])
def frozen(request, kueue):
    return lambda: request.param(kueue)


@pytest.fixture
def waiting(cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=0)))
    cluster.eventually(pending(work))
    return work


def test_earlier_decision(cluster, waiting, frozen):
    with frozen():
        cluster.never(has_pod(waiting), until=declined(waiting))


def test_sentinel(cluster, kueue, waiting):
    with kueue.operator.killed():
        cluster.never(has_pod(waiting), until=sentinel())


def test_decision_that_cannot_come(cluster, waiting, frozen):
    with frozen():
        cluster.never(has_pod(waiting), until=pending(waiting, "something new"), within=1)


def test_witness_from_another_controller(cluster, waiting, frozen):
    """The scheduler and kwok go on working, which says nothing of Kueue."""
    bystander = cluster.create(job(nodeSelector={"abeyance.dev/late": "yes"}))
    cluster.eventually(unschedulable(bystander))
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": cluster.nodes.names["cpu"][0]}}
    node["metadata"]["labels"] = {"abeyance.dev/late": "yes"}
    with frozen():
        cluster.kube.apply(node)
        cluster.never(has_pod(waiting), until=running(bystander))
