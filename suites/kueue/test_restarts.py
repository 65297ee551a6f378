"""Kueue is killed and started again with work in flight."""

from abeyance import (
    GPU,
    Node,
    alone,
    declined,
    extended,
    finished,
    gate,
    has_workload,
    job,
    kueue_object,
    nodes,
    pending,
    pod,
    reserved,
    running,
)

pytestmark = [extended, alone]


def test_restart_keeps_reservations_and_the_queue(cluster, kueue):
    """After a restart the running job runs on, and the waiting job waits until that one has finished."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))

    kueue.operator.restart()
    cluster.never(~running(first) | reserved(second), until=declined(second))

    first.succeed()
    cluster.eventually(running(second))


def test_quota_freed_while_kueue_is_down_is_reused(cluster, kueue):
    """Kueue finds on its return that a job was deleted, and gives the quota to the next."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))

    with kueue.operator.killed():
        first.delete()
    cluster.eventually(~has_workload(first) & running(second))


@gate
@nodes(Node(name="only", count=2, resources={GPU: "1"}))
def test_restart_rebuilds_what_is_in_use(cluster, kueue):
    """After a restart Kueue still counts a borrower's quota and the nodes that are taken, but not finished work."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": "kubernetes.io/hostname"}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)
    cohort = kueue.cohort({flavor: {"cpu": "300m", GPU: 8}})
    queue = kueue.queue({flavor: {"cpu": 0, GPU: 0}}, cohort=kueue.cohort(parent=cohort))
    squatter, done = cluster.create(pod(gpus=1)), cluster.create(job(queue))
    cluster.eventually(running(squatter) & running(done))
    done.succeed()
    first = cluster.create(job(queue, gpus=1))
    cluster.eventually(finished(done) & running(first))
    wide = cluster.create(job(queue, cpu="300m"))
    cluster.eventually(pending(wide))

    kueue.operator.restart()
    second = cluster.create(job(queue, gpus=1))
    cluster.never(~running(first) | reserved(wide) | reserved(second), until=declined(second, "topology"))
    second.delete()
    first.succeed()
    cluster.eventually(running(wide))
