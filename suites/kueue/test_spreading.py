"""Topologies in depth: balanced placement, layers of slices, preemption for a rack, and ranks after a failure."""

import json

from abeyance import (
    GPU,
    Handle,
    Kueue,
    Node,
    Ref,
    admitted,
    environment,
    evicted,
    extended,
    gone,
    job,
    kueue_object,
    nodes,
    pending,
    placed,
    pod_template,
    preempted,
    relies_on,
    running,
    with_optional_features,
    workload,
)

pytestmark = extended

BLOCK, RACK, HOST = "abeyance.dev/block", "abeyance.dev/rack", "kubernetes.io/hostname"
PODSET = "kueue.x-k8s.io/podset-"


def hall(**gpus):
    """A node's rack is the letter of its name. Racks a and b are one block, and the others a second."""
    labels = {name: {BLOCK: "one" if name < "c" else "two", RACK: name[0]} for name in gpus}
    return nodes(*(Node(name=k, resources={"cpu": "1", GPU: str(n)}, labels=labels[k]) for k, n in gpus.items()))


def flavor_over_hall(cluster, kueue):
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": each} for each in (BLOCK, RACK, HOST)]))
    return kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)


def pods(count, rack="", **request):
    template = pod_template(cpu=None, gpus=1, **({"nodeSelector": {RACK: rack}} if rack else {}))
    return {"count": count, "template": template, "topologyRequest": request}


def submit(queue, *pod_sets, **spec):
    named = [{"name": f"set-{index}", **each} for index, each in enumerate(pod_sets, 1)]
    return queue.cluster.create(workload(queue, podSets=named, **spec))


def on(work, **counts):
    return admitted(work) & placed(work, {work.cluster.nodes.names[name][0]: n for name, n in counts.items()})


def gets(queue, *pod_sets, **counts):
    work = submit(queue, *pod_sets)
    queue.cluster.eventually(on(work, **counts))
    work.delete()
    queue.cluster.eventually(gone(work))


@environment(Kueue(featureGates={"TASBalancedPlacement": True}))
@hall(a1=10, a2=10, b1=10, c1=4)
def test_balanced_placement_evens_out_the_nodes(cluster, kueue):
    """Pods and slices that prefer a rack are spread evenly over the nodes of few racks, if one block holds them."""
    queue = kueue.queue({flavor_over_hall(cluster, kueue): {GPU: 40}})
    gets(queue, pods(12, preferred=RACK), a1=6, a2=6)
    gets(queue, pods(24, preferred=RACK), a1=8, a2=8, b1=8)
    gets(queue, pods(12, preferred=RACK, podSetSliceRequiredTopology=HOST, podSetSliceSize=3), a1=6, a2=6)
    gets(queue, pods(32, preferred=RACK), a1=10, a2=10, b1=10, c1=2)
    team = {"preferred": RACK, "podSetGroupName": "team"}
    gets(queue, pods(1, **team), pods(18, **team), a1=10, a2=9)


@with_optional_features
@hall(a1=3, a2=3, b1=2, b2=1, c1=2, c2=2, d1=4, d2=1)
def test_each_layer_of_slices_is_kept_whole(cluster, kueue):
    """Slices of four in a rack and of two on a node go where both fit. Layers that do not nest are refused."""
    queue = kueue.queue({flavor_over_hall(cluster, kueue): {GPU: 40}})

    def layered(count, *layers):
        listed = json.dumps([{"topology": level, "size": size} for level, size in layers])
        marks = {PODSET + "required-topology": BLOCK, PODSET + "slice-required-topology-constraints": listed}
        return job(queue, pods=count, template=pod_template(cpu=None, gpus=1, annotations=marks))

    for layers in ([(RACK, 4), (HOST, 3)], [(RACK, 4), (RACK, 2)], [(RACK, 0)], [], [("not a label", 2)]):
        with cluster.refuses("slice-required-topology-constraints"):
            cluster.create(layered(8, *layers))
    work = cluster.create(layered(8, (RACK, 4), (HOST, 2)))
    cluster.eventually(on(work, c1=2, c2=2, d1=4) & running(work, 8))
    # The other block has nine GPUs, but its second rack has only one pair.
    cluster.eventually(pending(cluster.create(layered(8, (RACK, 4), (HOST, 2))), "topology"))


@hall(a1=1, a2=1, b1=1, b2=1)
def test_preemption_clears_one_rack_for_a_group(cluster, kueue):
    """A leader and its worker that require a rack take the one that can be cleared, and spare the lowest elsewhere."""
    queue = kueue.queue(
        {flavor_over_hall(cluster, kueue): {GPU: 40}}, preemption={"withinClusterQueue": "LowerPriority"}
    )
    plan = [("a", 0), ("a", 9), ("b", 1), ("b", 2)]
    lowest, highest, one, other = (submit(queue, pods(1, rack, required=HOST), priority=rank) for rack, rank in plan)
    cluster.eventually(admitted(lowest) & admitted(highest) & admitted(one) & admitted(other))

    team, harmed = pods(1, required=RACK, podSetGroupName="team"), evicted(lowest) | evicted(highest)
    work = submit(queue, team, team, priority=5)
    cluster.never(harmed, until=preempted(one) & preempted(other))
    one.delete()
    other.delete()
    cluster.never(harmed, until=on(work, b1=1, b2=1))


@hall(a1=1, a2=1, a3=1)
@relies_on(Kueue, featureGates={"TASFailedNodeReplacement": True, "TASReplaceNodeOnNodeTaints": True})
def test_ranked_pod_follows_the_replacement_of_its_node(cluster, kueue):
    """When the node of an Indexed Job's first pod is drained, that pod runs again on the spare, and the other stays."""
    queue = kueue.queue({flavor_over_hall(cluster, kueue): {GPU: 40}})
    template = pod_template(cpu=None, gpus=1, annotations={PODSET + "required-topology": RACK})
    work = cluster.create(job(queue, pods=2, template=template, spec={"completionMode": "Indexed", "backoffLimit": 3}))
    cluster.eventually(on(work, a1=1, a2=1) & running(work, 2))
    first, second = work.pods()

    node = Handle(cluster, cluster.kube.get(Ref("v1", "Node", cluster.nodes.names["a1"][0])))
    node.patch({"spec": {"taints": [{"key": "abeyance.dev/drain", "effect": "NoSchedule"}]}})
    first.delete()
    cluster.never(evicted(work), until=on(work, a2=1, a3=1))
    cluster.eventually(running(second) & running(work, 1, on=cluster.nodes.names["a3"]))
