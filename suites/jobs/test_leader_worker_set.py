"""A LeaderWorkerSet is admitted group by group, each leader with its workers."""

from abeyance import (
    GPU,
    Node,
    admitted,
    core,
    extended,
    gone,
    has_pod,
    has_status,
    job,
    kueue_object,
    leader_worker_set,
    nodes,
    pending,
    pod_template,
    reserved,
    roll_out,
    running,
    scale,
    sentinel,
)
from abeyance.systems.jobs.marks import for_kinds

pytestmark = for_kinds("LeaderWorkerSet")

RACK = "abeyance.dev/rack"
TOGETHER = {"kueue.x-k8s.io/podset-required-topology": RACK, "kueue.x-k8s.io/podset-group-name": "group"}


@core
def test_groups_scale_whole(cluster, kueue):
    """A new group waits whole, though its leader alone would fit. Groups that go give their quota back."""
    queue = kueue.queue(cpu="500m")
    server = cluster.create(leader_worker_set(queue, leader=pod_template(cpu="200m")))
    cluster.eventually(running(server, 2))

    scale(server, 2)
    cluster.eventually(has_status(queue, admittedWorkloads=1, pendingWorkloads=1))
    cluster.never(~running(server, 2), until=sentinel())
    kueue.set_quota(queue, cpu="600m")
    cluster.eventually(running(server, 4))

    scale(server, 1)
    cluster.eventually(running(server, 2) & has_status(queue, admittedWorkloads=1, pendingWorkloads=0))
    scale(server, 0)
    cluster.eventually(~has_pod(server) & has_status(queue, admittedWorkloads=0))
    scale(server, 1)
    cluster.eventually(running(server, 2))


@core
def test_surge_group_is_queued_like_any_other(cluster, kueue):
    """A rollout's extra group waits for quota, and gives it back when the rollout is over."""
    queue = kueue.queue(cpu="400m")
    surge = {"type": "RollingUpdate", "rollingUpdateConfiguration": {"maxSurge": 1, "maxUnavailable": 0}}
    # LeaderWorkerSet adds a group only where there are more replicas than `maxSurge`.
    server = cluster.create(leader_worker_set(queue, replicas=2, spec={"rolloutStrategy": surge}))
    cluster.eventually(has_status(server, readyReplicas=2))

    replaced = roll_out(server)
    cluster.eventually(has_status(queue, admittedWorkloads=2, pendingWorkloads=1))
    cluster.never(~running(server, 4), until=sentinel())

    kueue.set_quota(queue, cpu="600m")
    cluster.eventually(running(server, 6))
    cluster.eventually(replaced)
    cluster.eventually(running(server, 4) & has_status(queue, admittedWorkloads=2, pendingWorkloads=0))


@core
def test_group_restarts_under_the_same_admission(cluster, kueue):
    """When a worker is lost its whole group is made again, and the Job behind it does not get in meanwhile."""
    queue = kueue.queue(cpu="200m")
    server = cluster.create(leader_worker_set(queue))
    cluster.eventually(has_status(server, readyReplicas=1))
    workload, other = server.workload(), cluster.create(job(queue))
    cluster.eventually(pending(other, "quota"))
    leader, worker = server.pods()

    worker.delete()
    cluster.never(~admitted(workload) | reserved(other), until=gone(leader) & gone(worker) & running(server, 2))


@extended
@nodes(
    *(Node(name=name, count=count, resources={GPU: "1"}, labels={RACK: name}) for name, count in [("a", 2), ("b", 3)])
)
def test_leader_shares_a_rack_with_its_workers(cluster, kueue):
    """Pod sets of one group go to the rack that holds them all, not to the one that the workers alone fit best."""
    topology = cluster.create(
        kueue_object("Topology", levels=[{"nodeLabel": RACK}, {"nodeLabel": "kubernetes.io/hostname"}])
    )
    queue = kueue.queue({kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology): {"cpu": 1, GPU: 8}})
    each = {"gpus": 1, "annotations": TOGETHER}
    with cluster.refuses("podset-group-name"):
        cluster.create(leader_worker_set(queue, size=3, leader=pod_template(gpus=1), **each))

    server = cluster.create(leader_worker_set(queue, size=3, leader=pod_template(**each), **each))
    cluster.eventually(running(server, 3, on=cluster.nodes.names["b"]))


@core
def test_what_a_group_is_charged_for_cannot_be_edited(cluster, kueue):
    """It keeps its queue, its requests and its kinds of pod."""
    server = cluster.create(leader_worker_set(kueue.queue(cpu=0)))
    larger = pod_template(cpu="1", restartPolicy="Always")
    with cluster.refuses("queue-name.*immutable"):
        server.patch({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "another"}}})
    with cluster.refuses("workerTemplate.*requests.*immutable"):
        server.patch({"spec": {"leaderWorkerTemplate": {"workerTemplate": larger}}})
    with cluster.refuses("leaderTemplate.*immutable"):
        server.patch({"spec": {"leaderWorkerTemplate": {"leaderTemplate": larger}}})
