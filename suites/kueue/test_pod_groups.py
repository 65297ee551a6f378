"""Groups of pods that lose their members: by eviction, or because their StatefulSet shrinks."""

from abeyance import (
    Condition,
    Handle,
    admitted,
    evicted,
    extended,
    finished,
    gate,
    gone,
    has_condition,
    job,
    pod,
    pod_template,
    reserved,
    running,
    sentinel,
    timeouts,
)

pytestmark = extended

QUEUE = "kueue.x-k8s.io/queue-name"


def stateful_set(labels, pod_labels, **pod_metadata):
    template = pod_template(restartPolicy="Always")
    template["metadata"] = {"labels": {"app": "server", **pod_labels}, **pod_metadata}
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": "server"}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"labels": labels}, "spec": spec}


def running_member(cluster, server):
    def members(world):
        return world.owned_by(cluster.name, server.uid, "Pod")

    cluster.eventually(Condition(f"{server} has a pod", (server,), frozenset(["Pod"]), lambda it: bool(members(it))))
    member = Handle(cluster, members(cluster.now(["Pod"]))[0].object)
    cluster.eventually(running(member))
    return member


def test_preempted_group_gets_no_quota_until_it_has_pods_again(cluster, kueue):
    """A pod group whose pods were deleted by preemption is not admitted again before they are replaced."""
    queue = kueue.queue(cpu="200m", preemption={"withinClusterQueue": "LowerPriority"})
    first, second = (cluster.create(pod(queue, group=("pair", 2))) for _ in range(2))
    cluster.eventually(running(first) & running(second))
    group = first.workload()
    high = cluster.create(job(queue, cpu="200m", priority=kueue.priority(100)))
    cluster.eventually(running(high) & has_condition(group, "WaitingForReplacementPods"))

    high.succeed()
    cluster.eventually(finished(high))
    cluster.never(reserved(group), until=sentinel())


@gate
def test_stateful_set_scaled_to_zero_frees_its_quota(cluster, kueue):
    """A StatefulSet with no replicas holds no quota, although a finalizer keeps its ended pod for a while."""
    cluster.needs_to_create("statefulsets.apps")
    queue = kueue.queue(cpu="100m")
    server = cluster.create(stateful_set({QUEUE: queue.name}, {}, finalizers=["abeyance.dev/linger"]))
    member = running_member(cluster, server)
    try:
        server.patch({"spec": {"replicas": 0}})
        cluster.eventually(admitted(cluster.create(job(queue))), within=timeouts.RELAYED)
    finally:
        member.patch({"metadata": {"finalizers": None}})


def test_evicted_pod_of_a_serving_group_makes_way(cluster, kueue):
    """An evicted pod of a serving group goes once it has ended, so that its StatefulSet can replace it."""
    cluster.needs_to_create("statefulsets.apps")
    labels = {QUEUE: kueue.queue(cpu="100m").name, "kueue.x-k8s.io/pod-group-name": "servers"}
    annotations = {"kueue.x-k8s.io/pod-group-total-count": "1", "kueue.x-k8s.io/pod-group-serving": "true"}
    server = cluster.create(stateful_set({}, labels, annotations=annotations))
    member = running_member(cluster, server)
    group = member.workload()

    group.patch({"spec": {"active": False}})
    cluster.eventually(evicted(group) & ~running(member))
    group.patch({"spec": {"active": True}})
    cluster.eventually(gone(member), within=timeouts.RELAYED)
