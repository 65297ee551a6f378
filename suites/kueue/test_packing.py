"""Which nodes a topology gives a Workload, and in which order its pods take them."""

from abeyance import (
    GPU,
    Kueue,
    Node,
    admitted,
    dig,
    extended,
    gate,
    gone,
    job,
    kueue_object,
    nodes,
    pending,
    placed,
    pod,
    pod_template,
    relies_on,
    running,
    workload,
)

pytestmark = [extended, gate, relies_on(Kueue, featureGates={"TASProfileMixed": True, "TASBalancedPlacement": False})]

BLOCK, RACK, HOST = "abeyance.dev/block", "abeyance.dev/rack", "kubernetes.io/hostname"
PODSET = "kueue.x-k8s.io/podset-"


def hall(**gpus):
    """A node's rack is the letter of its name. Racks a and b are one block, and the others a second."""
    return nodes(
        *(
            Node(name=name, resources={GPU: str(count)}, labels={BLOCK: "one" if name < "c" else "two", RACK: name[0]})
            for name, count in gpus.items()
        )
    )


uneven = hall(a1=3, a2=3, a3=2, a4=1, b1=4, b2=1, c1=2, c2=2, d1=2)


def queue_over(cluster, kueue, *levels, **options):
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": each} for each in levels]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)
    return kueue.queue({flavor: {GPU: 30}}, **options)


def pods(count, *, gpus=1, rack="", spec=None, **request):
    """A pod set. With `rack`, its pods select that one."""
    template = pod_template(cpu=None, gpus=gpus, **({"nodeSelector": {RACK: rack}} if rack else {}), **(spec or {}))
    return {"count": count, "template": template} | ({"topologyRequest": request} if request else {})


def slices(size, level):
    return {"podSetSliceRequiredTopology": level, "podSetSliceSize": size}


def submit(queue, *pod_sets, **spec):
    named = [{"name": f"set-{index}", **each} for index, each in enumerate(pod_sets, 1)]
    return queue.cluster.create(workload(queue, podSets=named, **spec))


def on(cluster, **counts):
    return {cluster.nodes.names[group][0] if group in cluster.groups else group: n for group, n in counts.items()}


def gets(queue, *pod_sets, **counts):
    """Claim where such a Workload is placed, and take it away again."""
    cluster, work = queue.cluster, submit(queue, *pod_sets)
    cluster.eventually(admitted(work) & placed(work, on(cluster, **counts)))
    work.delete()
    cluster.eventually(gone(work))


def waits(queue, *pod_sets, why):
    work = submit(queue, *pod_sets)
    queue.cluster.eventually(pending(work, why))
    work.delete()


@uneven
def test_pods_are_packed_into_the_fewest_and_tightest_domains(cluster, kueue):
    """A request takes the tightest domain that holds it, or else the fewest. One with no level fills the gaps."""
    queue = queue_over(cluster, kueue, BLOCK, RACK, HOST)
    gets(queue, pods(7, required=RACK), a1=3, a2=3, a4=1)
    gets(queue, pods(4, required=RACK), c1=2, c2=2)
    gets(queue, pods(3, required=HOST), a1=3)
    gets(queue, pods(5, preferred=HOST), b1=4, b2=1)
    gets(queue, pods(10, preferred=RACK), a1=3, a2=3, b1=4)
    gets(queue, pods(16, preferred=RACK), a1=3, a2=3, a3=2, a4=1, b1=4, b2=1, d1=2)
    gets(queue, pods(2, unconstrained=True), a3=2)
    gets(queue, pods(5, unconstrained=True), a3=2, a4=1, b2=1, c1=1)
    gets(queue, pods(1), a4=1)
    gets(queue, pods(4, required=RACK), pods(4, required=RACK), c1=2, c2=2, b1=4)
    waits(queue, pods(10, required=RACK), why="only 9 out of 10")
    waits(queue, pods(21, preferred=RACK), why="only 20 out of 21")
    waits(queue, pods(1, gpus=5), why=f'resource "{GPU}": 9')
    waits(queue, pods(1, required="abeyance.dev/row"), why="does not contain the requested level")


@uneven
def test_slices_and_leaders_stay_with_their_pods(cluster, kueue):
    """No slice is split between domains of its level, and a leader shares the domain of its workers."""
    queue = queue_over(cluster, kueue, BLOCK, RACK, HOST)
    gets(queue, pods(6, required=RACK, **slices(2, HOST)), a1=2, a2=2, a3=2)
    gets(queue, pods(4, required=RACK, **slices(2, HOST)), c1=2, c2=2)
    gets(queue, pods(4, rack="a", required=RACK, **slices(2, HOST)), a1=2, a3=2)
    gets(queue, pods(6, required=BLOCK, **slices(2, RACK)), c1=2, c2=2, d1=2)
    gets(queue, pods(6, **slices(2, HOST)), c1=2, c2=2, d1=2)
    waits(queue, pods(20, preferred=BLOCK, **slices(4, RACK)), why="only 4 out of 5 slice")
    waits(queue, pods(8, required=RACK, **slices(2, HOST)), why="only 3 out of 4 slice")

    together, near = ({how: RACK, "podSetGroupName": "team"} for how in ("required", "preferred"))
    gets(queue, pods(1, **together), pods(3, **together), c1=2, c2=2)
    gets(queue, pods(4, **together), pods(1, **together), b1=4, b2=1)
    gets(queue, pods(1, **together), pods(1, gpus=4, **together), b1=1, b2=1)
    gets(queue, pods(1, **near), pods(19, **near), a1=3, a2=3, a3=2, a4=1, b1=4, b2=1, c1=2, c2=2, d1=2)
    waits(queue, pods(1, **together), pods(9, **together), why="topology")


@hall(a1=1, a2=1, a3=1, a4=1, a5=1, a6=1)
def test_pods_take_their_nodes_in_the_order_of_their_ranks(cluster, kueue):
    """Of equal nodes a job gets the first by name, and the pod of each index runs on the node of that rank."""
    queue = queue_over(cluster, kueue, RACK, HOST)
    hosts = [cluster.nodes.names[f"a{number}"][0] for number in range(1, 7)]
    template = pod_template(cpu=None, gpus=1, annotations={PODSET + "required-topology": RACK})
    work = cluster.create(job(queue, pods=4, template=template, spec={"completionMode": "Indexed"}))
    cluster.eventually(running(work, 4, on=hosts[:4]))
    found = [dig(each.first.object, "spec", "nodeName") for each in work.pods()]  # A pod's name has its index.
    assert found == hosts[:4], "the pods are not in the order of their indexes"

    def member(index):
        labels = {"kueue.x-k8s.io/pod-group-pod-index": str(index)}
        return cluster.create(pod(queue, group=("pair", 2), labels=labels, cpu=None, gpus=1))

    second, first = member(1), member(0)
    cluster.eventually(running(first, on=hosts[4:5]) & running(second, on=hosts[5:]))


@hall(a1=2, a2=1, b1=2)
def test_topology_without_hosts_counts_whole_racks(cluster, kueue):
    """Where racks are the lowest level, their nodes' room is summed, and pods are held to their rack."""
    queue = queue_over(cluster, kueue, BLOCK, RACK)
    template = pod_template(cpu=None, gpus=1, annotations={PODSET + "preferred-topology": RACK})
    work = cluster.create(job(queue, pods=4, template=template))
    cluster.eventually(
        placed(work, {"a": 3, "b": 1}) & running(work, 4) & running(work, 1, on=cluster.nodes.names["b1"])
    )
    waits(queue, pods(2, required=BLOCK), why="only 1 out of 2")
    gets(queue, pods(1), b=1)


TAINT = {"key": "abeyance.dev/spot", "value": "yes", "effect": "NoSchedule"}


@nodes(
    Node(name="a1", resources={GPU: "1"}, labels={RACK: "a"}, taints=["abeyance.dev/spot=yes:NoSchedule"]),
    Node(name="b1", resources={GPU: "2"}, labels={RACK: "b"}),
    Node(name="c1", resources={GPU: "3"}, labels={RACK: "c"}),
    Node(name="unracked", resources={GPU: "1"}),
)
def test_only_room_that_the_pods_can_use_counts(cluster, kueue):
    """Taints, selectors, affinity, missing levels and unqueued pods each take nodes or their room out of the count."""
    squatter = cluster.create(pod(gpus=1, nodeSelector={RACK: "c"}))
    cluster.eventually(running(squatter))
    queue = queue_over(cluster, kueue, RACK, HOST)
    term = {"matchExpressions": [{"key": RACK, "operator": "NotIn", "values": ["b"]}]}
    not_b = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    gets(queue, pods(1), b1=1)
    gets(queue, pods(1, spec={"tolerations": [TAINT]}), a1=1)
    gets(queue, pods(1, spec={"affinity": not_b}), c1=1)
    waits(queue, pods(5), why="only 4 out of 5")
    waits(queue, pods(1, rack="a"), why="excluded: nodeSelector: 2, taint")

    squatter.succeed()
    cluster.eventually(~running(squatter))
    later = cluster.create(job(queue, cpu=None, gpus=1, nodeSelector={RACK: "b"}))
    cluster.eventually(running(later))
    gets(queue, pods(3, required=HOST), c1=3)
