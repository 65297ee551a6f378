"""Lawful objects of unusual shapes: a cycle of cohorts, and rare requests under a topology."""

import pytest

from abeyance import (
    GPU,
    Handle,
    Kueue,
    Node,
    Ref,
    admitted,
    alone,
    evicted,
    extended,
    has_status,
    kueue_object,
    nodes,
    placed,
    pod_template,
    relies_on,
    sentinel,
    timeouts,
    workload,
)

pytestmark = extended

RACK, HOST = "abeyance.dev/rack", "kubernetes.io/hostname"


def one_rack(**gpus):
    """Their CPU is set, so no backend lends real nodes for them."""
    sizes = {name: {"cpu": "1", GPU: str(count)} for name, count in gpus.items()}
    return nodes(*(Node(name=name, resources=size, labels={RACK: "a"}) for name, size in sizes.items()))


def racked_queue(cluster, kueue, quota):
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": RACK}, {"nodeLabel": HOST}]))
    return kueue.queue({kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology): quota})


def pods(name, count, gpus, **request):
    return {"name": name, "count": count, "template": pod_template(cpu=None, gpus=gpus), "topologyRequest": request}


def node(cluster, name):
    return Handle(cluster, cluster.kube.get(Ref("v1", "Node", cluster.nodes.names[name][0])))


def one_on_each(work, *names):
    return placed(work, {work.cluster.nodes.names[name][0]: 1 for name in names})


def may_bring_down(kueue):
    if refusal := kueue.operator.refusal("kill"):
        pytest.skip(f"some releases do not survive this: {refusal}")


@relies_on(Kueue, featureGates={"TASFailedNodeReplacement": True})
@one_rack(a1=1, a2=1, a3=1)
def test_failed_node_is_replaced_for_a_request_of_slices_alone(cluster, kueue):
    """A Workload that asks only that each slice share a rack gets the rack's spare node when one of its own goes."""
    sliced = pods("main", 2, 1, podSetSliceRequiredTopology=RACK, podSetSliceSize=2)
    work = cluster.create(workload(racked_queue(cluster, kueue, {GPU: 2}), podSets=[sliced]))
    cluster.eventually(admitted(work) & one_on_each(work, "a1", "a2"))

    node(cluster, "a2").delete()
    cluster.never(evicted(work), until=one_on_each(work, "a1", "a3"))


@one_rack(a1=2, a2=1)
def test_group_of_two_pods_is_placed_with_the_larger_first(cluster, kueue):
    """Two pod sets of one pod each, which must share a rack, get the two nodes that just hold them."""
    together = {"required": RACK, "podSetGroupName": "team"}
    pod_sets = [pods("large", 1, 2, **together), pods("small", 1, 1, **together)]
    work = cluster.create(workload(racked_queue(cluster, kueue, {GPU: 3}), podSets=pod_sets))
    cluster.eventually(admitted(work) & one_on_each(work, "a1", "a2"), within=timeouts.PROMPT)


@one_rack(a1=1)
def test_node_whose_rack_has_its_name_is_used(cluster, kueue):
    """A node that is a rack by itself, and gives the rack its name, takes pods."""
    only = node(cluster, "a1")
    only.patch({"metadata": {"labels": {RACK: only.name}}})
    work = cluster.create(workload(racked_queue(cluster, kueue, {GPU: 1}), podSets=[pods("main", 1, 1, required=RACK)]))
    cluster.eventually(admitted(work), within=timeouts.PROMPT)


@alone
@one_rack(a1=1)
def test_pod_that_requests_nothing_is_placed(cluster, kueue):
    """Under a topology, a pod with no requests is admitted by a quota of pods."""
    may_bring_down(kueue)
    bare = pods("main", 1, 0, unconstrained=True)
    work = cluster.create(workload(racked_queue(cluster, kueue, {"pods": 1}), podSets=[bare]))
    cluster.eventually(admitted(work), within=timeouts.PROMPT)


@alone
def test_workload_can_leave_a_cycle_of_cohorts(cluster, kueue):
    """A Workload keeps its quota when two Cohorts above it become each other's parents, and can then give it up."""
    may_bring_down(kueue)
    upper = kueue.cohort()
    lower = kueue.cohort(parent=upper)
    queue = kueue.queue(cpu="100m", cohort=lower)
    work = cluster.create(workload(queue))
    cluster.eventually(admitted(work) & has_status(queue.cluster_queue, admittedWorkloads=1))
    upper.patch({"spec": {"parentName": lower.name}})
    cluster.never(evicted(work), until=sentinel())

    work.delete()
    try:
        cluster.eventually(has_status(queue.cluster_queue, admittedWorkloads=0), within=timeouts.PROMPT)
    finally:
        # A Kueue that hangs could not clean up.
        upper.patch({"spec": {"parentName": None}})
        kueue.operator.restart()
