"""Topology-aware scheduling in its corners: odd pod sets, ties, and nodes that change under a job."""

from contextlib import contextmanager, suppress

from abeyance import (
    GPU,
    ApiError,
    Handle,
    Kueue,
    Node,
    Ref,
    admitted,
    alone,
    declined,
    dig,
    environment,
    evicted,
    extended,
    gone,
    has_workload,
    job,
    kueue_object,
    nodes,
    pod,
    pod_template,
    relies_on,
    reserved,
    running,
    sentinel,
    timeouts,
    workload,
)

pytestmark = extended

RACK, HOST = "abeyance.dev/rack", "kubernetes.io/hostname"
PODSET = "kueue.x-k8s.io/podset-"

#: A node is marked for replacement whatever its pods do, and its job then waits for another.
awaiting_replacements = environment(
    Kueue(featureGates={"TASFailedNodeReplacementFailFast": False, "TASReplaceNodeOnPodTermination": False})
)


def rack(name="only", count=1, gpus=1):
    return Node(name=name, count=count, resources={GPU: str(gpus)}, labels={RACK: name})


def expendable(count=1):
    """Nodes to delete or taint. Their CPU is set, so no backend lends real ones for them."""
    return Node(name="only", count=count, resources={"cpu": "1", GPU: "1"}, labels={RACK: "only"})


def racked_queue(cluster, kueue, **options):
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": RACK}, {"nodeLabel": HOST}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology)
    return kueue.queue({flavor: {"cpu": 1, GPU: 8}}, **options)


def node_under(work):
    name = work.pods()[0].first.object["spec"]["nodeName"]
    return Handle(work.cluster, work.cluster.kube.get(Ref("v1", "Node", name)))


@contextmanager
def losing_its_node(work):
    """No kubelet is left to confirm that the pod has stopped, so it is removed by force after the block."""
    kube, (stranded,) = work.cluster.kube, work.pods()
    node_under(work).delete()
    try:
        yield
    finally:
        with suppress(ApiError):
            kube.request("DELETE", kube.path(stranded.ref), query={"gracePeriodSeconds": "0"})


def lacks_a_node(work):
    return has_workload(work, "that lacks a node", lambda obj: dig(obj, "status", "unhealthyNodes"))


def assignment(obj):
    return dig(obj, "status", "admission", "podSetAssignments", 0, "topologyAssignment")


@nodes(rack())
def test_empty_pod_set_needs_no_place(cluster, kueue):
    """A Workload is admitted under a topology although one of its pod sets has no pods."""
    wanted = workload(racked_queue(cluster, kueue), "100m", "100m")
    wanted["spec"]["podSets"][1]["count"] = 0
    cluster.eventually(admitted(cluster.create(wanted)), within=timeouts.PROMPT)


@nodes(rack())
def test_uneven_slices_start(cluster, kueue):
    """Where the slice size does not divide a job's pods, those that fill a slice start."""
    slices = {"preferred-topology": RACK, "slice-required-topology": HOST, "slice-size": "2"}
    template = pod_template(annotations={PODSET + key: value for key, value in slices.items()})
    queue = racked_queue(cluster, kueue)
    work = cluster.create(job(queue, pods=3, template=template, spec={"completionMode": "Indexed"}))
    cluster.eventually(admitted(work))
    cluster.eventually(running(work), within=timeouts.PROMPT)


@alone  # Any other scenario's new node would make Kueue look at the job again.
@nodes(rack())
def test_job_takes_the_node_that_an_unqueued_pod_has_left(cluster, kueue):
    """A job that waits for a node starts once the unqueued pod on it has ended."""
    squatter = cluster.create(pod(gpus=1))
    cluster.eventually(running(squatter))
    work = cluster.create(job(racked_queue(cluster, kueue), gpus=1))
    cluster.never(reserved(work), until=declined(work, "topology"))
    cluster.never(reserved(work), until=sentinel())

    squatter.succeed()
    cluster.eventually(admitted(work), within=timeouts.RELAYED)


@environment(Kueue(featureGates={"TASBalancedPlacement": True}))
@nodes(*(rack(name) for name in "abcd"))
def test_tie_between_racks_goes_to_the_first(cluster, kueue):
    """With balanced placement, a job that fits several racks equally well always gets the first by name."""
    queue, template = racked_queue(cluster, kueue), pod_template(annotations={PODSET + "preferred-topology": RACK})
    for _ in range(8):
        work = cluster.create(job(queue, template=template))
        cluster.eventually(running(work))
        assert node_under(work).name in cluster.nodes.names["a"], "the job was placed in a later rack"
        its_workload = work.workload()
        work.delete()
        cluster.eventually(gone(its_workload))


@awaiting_replacements
@nodes(expendable())
@relies_on(Kueue, featureGates={"TASFailedNodeReplacement": True})
def test_job_that_has_lost_a_node_still_obeys_its_checks(cluster, kueue):
    """A job that waits for a node to be replaced is evicted when one of its admission checks says Retry."""
    check = kueue.check()
    work = cluster.create(job(racked_queue(cluster, kueue, checks=[check])))
    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work))

    with losing_its_node(work):
        cluster.eventually(lacks_a_node(work))
        kueue.answer(check, work, "Retry")
        cluster.eventually(evicted(work, "AdmissionCheck"), within=timeouts.PROMPT)


@awaiting_replacements
@nodes(expendable())
@relies_on(Kueue, featureGates={"TASFailedNodeReplacement": True})
def test_toleration_from_a_check_keeps_a_job_on_its_node(cluster, kueue):
    """A new taint does not cost a job its node, if an admission check gave its pods the toleration."""
    check, taint = kueue.check(), {"key": "abeyance.dev/drain", "effect": "NoExecute"}
    work = cluster.create(job(racked_queue(cluster, kueue, checks=[check])))
    update = {"name": "main", "tolerations": [taint | {"operator": "Exists"}]}
    kueue.answer(check, work, "Ready", podSetUpdates=[update])
    cluster.eventually(running(work))

    node_under(work).patch({"spec": {"taints": [taint]}})
    cluster.never(lacks_a_node(work), until=sentinel())


@nodes(expendable(2))
def test_pod_that_cannot_move_is_given_no_other_node(cluster, kueue):
    """A plain pod whose node has gone cannot move, so its Workload does not take up another node."""
    work = cluster.create(pod(racked_queue(cluster, kueue), gpus=1))
    cluster.eventually(running(work))
    first = assignment(work.workload().read())

    moved = has_workload(work, "that is assigned elsewhere", lambda obj: assignment(obj) not in (first, None))
    with losing_its_node(work):
        cluster.never(moved, until=sentinel())
