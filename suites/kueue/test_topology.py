"""Topology-aware scheduling, on racks of nodes that have one GPU each."""

from abeyance import (
    GPU,
    Node,
    declined,
    extended,
    gate,
    job,
    kueue_object,
    nodes,
    pending,
    pod_template,
    reserved,
    running,
    sentinel,
)

pytestmark = extended

RACK = "abeyance.dev/rack"
SAME_RACK = {"kueue.x-k8s.io/podset-required-topology": RACK}
RATHER_SAME_RACK = {"kueue.x-k8s.io/podset-preferred-topology": RACK}


def rack(name, count):
    return Node(name=name, count=count, resources={GPU: "1"}, labels={RACK: name})


def racked_queue(cluster, kueue):
    """A queue with more quota than the racks can hold."""
    levels = [{"nodeLabel": RACK}, {"nodeLabel": "kubernetes.io/hostname"}]
    topology = cluster.create(kueue_object("Topology", levels=levels))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)
    return kueue.queue({flavor: {"cpu": 1, GPU: 8}})


@nodes(rack("small", 1), rack("large", 2))
def test_required_topology_picks_the_rack_that_fits(cluster, kueue):
    """A job that requires one rack runs in the rack that can hold all its pods."""
    template = pod_template(gpus=1, annotations=SAME_RACK)
    work = cluster.create(job(racked_queue(cluster, kueue), pods=2, template=template))
    cluster.eventually(running(work, 2, on=cluster.nodes.names["large"]))


@nodes(rack("left", 1), rack("right", 1))
def test_only_a_preferred_topology_may_span_racks(cluster, kueue):
    """Where no rack holds a whole job, one that requires a rack waits, and one that prefers a rack spreads."""
    queue = racked_queue(cluster, kueue)
    strict = cluster.create(job(queue, pods=2, template=pod_template(gpus=1, annotations=SAME_RACK)))
    cluster.never(reserved(strict), until=declined(strict, "only 1 out of 2"))

    lenient = cluster.create(job(queue, pods=2, template=pod_template(gpus=1, annotations=RATHER_SAME_RACK)))
    cluster.never(reserved(strict), until=running(lenient, 2))


@nodes(rack("only", 1))
def test_topology_holds_a_job_until_a_node_is_free(cluster, kueue):
    """In a flavor with a topology, quota is not enough: a job waits until a node has room for it."""
    queue = racked_queue(cluster, kueue)
    first = cluster.create(job(queue, gpus=1))
    cluster.eventually(running(first))
    second = cluster.create(job(queue, gpus=1))
    cluster.never(reserved(second), until=declined(second, "topology"))

    first.succeed()
    cluster.eventually(running(second))


@gate
@nodes(rack("only", 1))
def test_queues_that_wake_together_do_not_share_a_node(cluster, kueue):
    """When a node comes free, it goes to one of the two ClusterQueues that wait for it, and not to both."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": "kubernetes.io/hostname"}]))
    flavor, cohort = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology), kueue.cohort()
    queues = [kueue.queue({flavor: {"cpu": 1, GPU: 8}}, cohort=cohort) for _ in range(2)]
    holder = cluster.create(job(queues[0], gpus=1))
    cluster.eventually(running(holder))
    one, other = (cluster.create(job(each, gpus=1)) for each in queues)
    cluster.eventually(pending(one, "topology") & pending(other, "topology"))

    holder.succeed()
    cluster.eventually(reserved(one) | reserved(other))
    cluster.never(reserved(one) & reserved(other), until=sentinel())
