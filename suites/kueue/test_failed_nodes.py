"""Nodes that fail, come and are fought over under a topology."""

from abeyance import (
    GPU,
    Handle,
    Kueue,
    Node,
    Ref,
    admitted,
    dig,
    evicted,
    extended,
    failed,
    gate,
    has_workload,
    job,
    kueue_object,
    nodes,
    pending,
    placed,
    pod,
    pod_template,
    preempted,
    relies_on,
    reserved,
    running,
    satisfies,
    workload,
)

pytestmark = [extended, gate]

RACK, HOST = "abeyance.dev/rack", "kubernetes.io/hostname"
DRAIN = {"key": "abeyance.dev/drain", "effect": "NoSchedule"}

replacing = relies_on(
    Kueue,
    featureGates=dict.fromkeys(
        ["TASFailedNodeReplacement", "TASFailedNodeReplacementFailFast", "TASReplaceNodeOnNodeTaints"], True
    ),
)


def expendable(*names):
    """A node's rack is the letter of its name. Their CPU is set, so no backend lends real ones for them."""
    return nodes(*(Node(name=name, resources={"cpu": "1", GPU: "1"}, labels={RACK: name[0]}) for name in names))


def racked_queue(cluster, kueue, **options):
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": RACK}, {"nodeLabel": HOST}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)
    return kueue.queue({flavor: {"cpu": 1, GPU: 8}}, **options)


def node(cluster, name):
    return Handle(cluster, cluster.kube.get(Ref("v1", "Node", cluster.nodes.names[name][0])))


def pair(queue, **request):
    pod_set = {"name": "main", "count": 2, "template": pod_template(gpus=1), "topologyRequest": request}
    return queue.cluster.create(workload(queue, podSets=[pod_set]))


def settled_on(work, *names):
    whole = has_workload(work, "that lacks no node", lambda obj: not dig(obj, "status", "unhealthyNodes"))
    return placed(work, {work.cluster.nodes.names[name][0]: 1 for name in names}) & whole


@replacing
@expendable("a1", "b1", "b2", "b3", "b4")
def test_failed_node_is_replaced_within_the_required_rack(cluster, kueue):
    """A node that goes or is tainted is replaced from its own rack. With none left there, the Workload is evicted."""
    work = pair(racked_queue(cluster, kueue), required=RACK)
    cluster.eventually(admitted(work) & settled_on(work, "b1", "b2"))

    node(cluster, "b1").delete()
    cluster.eventually(settled_on(work, "b2", "b3") & ~evicted(work))
    node(cluster, "b3").patch({"spec": {"taints": [DRAIN]}})
    cluster.eventually(settled_on(work, "b2", "b4") & ~evicted(work))
    node(cluster, "b4").delete()
    cluster.eventually(evicted(work, "NodeFailures"))


@replacing
@expendable("a1", "b1", "b2", "b3")
def test_failed_node_of_a_slice_is_replaced_within_its_rack(cluster, kueue):
    """A Workload that may span racks still keeps a slice together when one of the slice's nodes goes."""
    work = pair(racked_queue(cluster, kueue), preferred=RACK, podSetSliceRequiredTopology=RACK, podSetSliceSize=2)
    cluster.eventually(admitted(work) & settled_on(work, "b1", "b2"))

    node(cluster, "b2").delete()
    cluster.eventually(settled_on(work, "b1", "b3") & ~evicted(work))


@replacing
@expendable("a1", "a2", "a3")
def test_pod_that_waits_for_a_tainted_node_is_failed(cluster, kueue):
    """An unscheduled pod whose node is tainted is failed and gets another node. A pod that runs there is left alone."""
    queue = racked_queue(cluster, kueue)

    def member(index, **options):
        labels = {"kueue.x-k8s.io/pod-group-pod-index": str(index)}
        return cluster.create(pod(queue, group=("pair", 2), labels=labels, gpus=1, **options))

    sound, stuck = member(0), member(1, schedulerName="nobody")
    cluster.eventually(
        running(sound) & satisfies(stuck, "is ungated", lambda obj: not dig(obj, "spec", "schedulingGates"))
    )

    for name in ("a1", "a2"):
        node(cluster, name).patch({"spec": {"taints": [DRAIN]}})
    cluster.eventually(failed(stuck) & settled_on(sound, "a1", "a3") & ~evicted(sound))
    cluster.eventually(running(member(1), on=cluster.nodes.names["a3"]) & running(sound))


@expendable("a1", "a2", "b1")
def test_job_gets_nodes_by_preemption_or_when_they_return(cluster, kueue):
    """Only the job on the nodes that are needed is preempted. It runs again when a cordoned node is back."""
    node(cluster, "a2").patch({"spec": {"unschedulable": True}})
    queue = racked_queue(cluster, kueue, preemption={"withinClusterQueue": "LowerPriority"})
    victim = cluster.create(job(queue, gpus=1, nodeSelector={RACK: "a"}, priority=kueue.priority(1)))
    other = cluster.create(job(queue, gpus=1, nodeSelector={RACK: "b"}))
    cluster.eventually(running(victim) & running(other))

    high = cluster.create(job(queue, gpus=1, nodeSelector={RACK: "a"}, priority=kueue.priority(2)))
    cluster.eventually(preempted(victim))
    cluster.never(evicted(other), until=running(high) & pending(victim, "topology"))

    node(cluster, "a2").patch({"spec": {"unschedulable": False}})
    cluster.eventually(running(victim, on=cluster.nodes.names["a2"]))


@expendable("a1", "a2")
def test_nodes_are_chosen_after_they_have_been_provisioned(cluster, kueue):
    """Behind a provisioning check, a Workload holds quota with no nodes, and is placed once the check is Ready."""
    check = cluster.create(kueue_object("AdmissionCheck", controllerName="kueue.x-k8s.io/provisioning-request"))
    now = check.first.object["metadata"]["creationTimestamp"]
    active = {"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": now}
    check.patch({"status": {"conditions": [active]}}, status=True)
    work = pair(racked_queue(cluster, kueue, checks=[check]), required=RACK)
    cluster.eventually(reserved(work) & placed(work, {}) & ~admitted(work))

    kueue.answer(check, work, "Ready")
    cluster.eventually(admitted(work) & settled_on(work, "a1", "a2"))
