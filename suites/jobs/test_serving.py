"""Deployments and StatefulSets are scaled, rolled out and moved to other queues."""

import pytest

from abeyance import (
    admitted,
    core,
    declined,
    deployment,
    dig,
    extended,
    has_pod,
    has_status,
    job,
    pending,
    pod_template,
    reserved,
    roll_out,
    running,
    scale,
    sentinel,
    stateful_set,
)
from abeyance.systems.jobs.marks import for_kinds

QUEUE = "kueue.x-k8s.io/queue-name"
PRIORITY = "kueue.x-k8s.io/priority-class"
DEPLOYMENT, STATEFUL_SET = for_kinds("Deployment"), for_kinds("StatefulSet")


@core
@DEPLOYMENT
def test_deployment_scales_as_far_as_its_quota_goes(cluster, kueue):
    """A Deployment runs as many replicas as fit. Those that it drops give their quota back, down to none."""
    queue = kueue.queue(cpu="200m")
    server = cluster.create(deployment(queue))
    cluster.eventually(running(server, 1))

    scale(server, 3)
    cluster.eventually(running(server, 2) & has_status(queue, admittedWorkloads=2, pendingWorkloads=1))
    cluster.never(running(server, 3), until=sentinel())

    scale(server, 1)
    cluster.eventually(running(server, 1) & has_status(queue, admittedWorkloads=1, pendingWorkloads=0))
    scale(server, 0)
    cluster.eventually(~has_pod(server) & has_status(queue, admittedWorkloads=0))
    scale(server, 2)
    cluster.eventually(running(server, 2))


@core
@DEPLOYMENT
def test_deployment_surges_only_with_quota(cluster, kueue):
    """A rollout's extra pod waits for quota while the old one serves on. With quota, it takes the old one's place."""
    queue = kueue.queue(cpu="100m")
    server = cluster.create(deployment(queue))
    cluster.eventually(has_status(server, readyReplicas=1))

    replaced = roll_out(server)
    cluster.eventually(has_status(queue, admittedWorkloads=1, pendingWorkloads=1))
    cluster.never(~running(server, 1) | replaced, until=sentinel())

    kueue.set_quota(queue, cpu="200m")
    cluster.eventually(replaced & running(server, 1) & has_status(queue, admittedWorkloads=1, pendingWorkloads=0))


@core
@pytest.mark.parametrize(
    "build",
    [
        pytest.param(deployment, id="Deployment", marks=DEPLOYMENT),
        pytest.param(stateful_set, id="StatefulSet", marks=STATEFUL_SET),
    ],
)
def test_server_changes_its_queue_only_while_it_waits(cluster, kueue, build):
    """One that waits moves to another queue with its priority. It may not leave Kueue, nor move once it is ready."""
    empty, ample = kueue.queue(cpu=0), kueue.queue(cpu=1)
    server = cluster.create(build(empty, priority=kueue.priority(10)))
    cluster.eventually(has_status(empty, pendingWorkloads=1))
    with cluster.refuses("queue-name.*immutable"):
        server.patch({"metadata": {"labels": {QUEUE: None}}})
    with cluster.refuses("cannot be removed"):
        server.patch({"metadata": {"labels": {PRIORITY: None}}})

    server.patch({"metadata": {"labels": {QUEUE: ample.name}}})
    cluster.eventually(
        has_status(server, readyReplicas=1)
        & has_status(ample, admittedWorkloads=1)
        & has_status(empty, pendingWorkloads=0)
    )
    assert [dig(each.workload().read(), "spec", "priority") for each in server.pods()] == [10]
    with cluster.refuses("queue-name.*immutable"):
        server.patch({"metadata": {"labels": {QUEUE: empty.name}}})


@core
@STATEFUL_SET
def test_stateful_set_scales_only_to_zero_and_back(cluster, kueue):
    """Its size and requests are fixed. With no replicas it holds no quota, and it waits its turn to have them again."""
    queue = kueue.queue(cpu="200m")
    server = cluster.create(stateful_set(queue, replicas=2))
    cluster.eventually(running(server, 2))
    for replicas in (1, 3):
        with cluster.refuses("spec.replicas.*immutable"):
            scale(server, replicas)
    with cluster.refuses("requests.*immutable"):
        server.patch({"spec": {"template": {"spec": {"containers": pod_template(cpu="1")["spec"]["containers"]}}}})
    second = dig(server.read(), "spec", "template", "spec", "containers", 0) | {"name": "second"}
    with cluster.refuses("containers.*immutable"):
        server.patch([{"op": "add", "path": "/spec/template/spec/containers/-", "value": second}])

    scale(server, 0)
    other = cluster.create(job(queue))
    cluster.eventually(running(other) & ~has_pod(server) & has_status(server, replicas=0))

    scale(server, 2)
    cluster.never(reserved(server), until=declined(server, "quota"))
    other.succeed()
    cluster.eventually(running(server, 2))


@core
@STATEFUL_SET
def test_stateful_set_keeps_its_quota_through_a_rollout(cluster, kueue):
    """Its pods are replaced one by one under the same admission, so the Job behind it does not get in."""
    queue = kueue.queue(cpu="200m")
    server = cluster.create(stateful_set(queue, replicas=2))
    cluster.eventually(has_status(server, readyReplicas=2))
    workload, other = server.workload(), cluster.create(job(queue))
    cluster.eventually(pending(other, "quota"))

    replaced = roll_out(server)
    cluster.never(~admitted(workload) | reserved(other), until=replaced & running(server, 2))


@extended
@STATEFUL_SET
def test_rollout_of_a_waiting_stateful_set_starts_nothing(cluster, kueue):
    """A new pod template is no way around the queue."""
    server = cluster.create(stateful_set(kueue.queue(cpu=0)))
    cluster.eventually(pending(server, "quota") & has_pod(server, "that Kueue has grouped", is_grouped))

    roll_out(server)
    cluster.never(has_pod(server, "with no gate", is_ungated), until=sentinel())


@extended
@STATEFUL_SET
def test_stateful_set_scaled_to_zero_while_waiting_takes_no_quota(cluster, kueue):
    """With no replicas it needs none, so quota that comes later is another job's."""
    queue = kueue.queue(cpu=0)
    server = cluster.create(stateful_set(queue))
    cluster.eventually(pending(server, "quota") & has_pod(server))
    scale(server, 0)
    cluster.eventually(~has_pod(server) & has_status(server, replicas=0, observedGeneration=2))
    cluster.never(reserved(server), until=sentinel())

    kueue.set_quota(queue, cpu="100m")
    cluster.never(reserved(server), until=sentinel())


@extended
@STATEFUL_SET
def test_stateful_set_comes_back_from_zero_at_another_size(cluster, kueue):
    """It is then charged for the size that it has."""
    server = cluster.create(stateful_set(kueue.queue(cpu=1), replicas=2))
    cluster.eventually(running(server, 2))
    scale(server, 0)
    cluster.eventually(~reserved(server) & has_status(server, replicas=0))

    scale(server, 1)
    cluster.eventually(admitted(server))
    cluster.never(admitted(server, pods=2), until=running(server, 1))


def is_grouped(pod):
    return QUEUE in pod["metadata"]["labels"]


def is_ungated(pod):
    return not pod["spec"].get("schedulingGates")
