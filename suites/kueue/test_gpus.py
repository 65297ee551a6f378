"""Quota for GPUs, with and without nodes that have them."""

from abeyance import (
    GPU,
    Kueue,
    NodeWith,
    admitted,
    core,
    declined,
    gate,
    has_pod,
    job,
    nodes,
    relies_on,
    running,
    unschedulable,
)

pytestmark = core


@gate
@nodes(NodeWith(name="gpu", resources={GPU: "3"}))
def test_gpu_quota_binds_although_the_node_has_more(cluster, kueue):
    """A flavor takes a job to the tainted GPU node, and the next job waits for GPU quota, not for a free GPU."""
    node = cluster.groups["gpu"]
    flavor = kueue.flavor("gpu", nodeLabels=node.labels, tolerations=node.tolerations())
    queue = kueue.queue({flavor: {"cpu": 1, GPU: 2}})
    first = cluster.create(job(queue, gpus=2))
    cluster.eventually(running(first, on=cluster.nodes.names["gpu"]))
    second = cluster.create(job(queue, gpus=1))
    cluster.never(has_pod(second), until=declined(second, GPU))

    first.succeed()
    cluster.eventually(running(second))


def test_gpu_quota_with_no_gpu_node_strands_the_pod(cluster, kueue):
    """Kueue admits on quota alone: with no GPU node behind it, the job is admitted and its pod fits nowhere."""
    work = cluster.create(job(kueue.queue(cpu="100m", gpus=1), gpus=1))
    cluster.eventually(admitted(work) & unschedulable(work, f"Insufficient {GPU}"))


@gate
@relies_on(Kueue, resources={"quotaCheckStrategy": "BlockUndeclared"})
def test_resource_that_the_queue_lacks_is_not_granted(cluster, kueue):
    """A job that asks for a GPU waits in a queue that covers only CPU."""
    work = cluster.create(job(kueue.queue(cpu=1), gpus=1))
    cluster.never(has_pod(work), until=declined(work, f"{GPU} unavailable"))
