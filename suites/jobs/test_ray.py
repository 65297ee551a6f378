"""What is special to RayClusters and RayJobs: worker groups, the submitter, and what Kueue refuses of them."""

from abeyance import (
    Node,
    NodeWith,
    admitted,
    dig,
    extended,
    failed,
    finished,
    gone,
    has_pod,
    has_workload,
    job,
    kueue_object,
    nodes,
    pod_template,
    ray_cluster,
    ray_job,
    reserved,
    running,
    sentinel,
    suspended,
    timeouts,
    worker_group,
)
from abeyance.systems.jobs.marks import for_kinds
from abeyance.systems.jobs.scenario import quotas
from abeyance.systems.jobs.work import Work

pytestmark = [extended, for_kinds("RayCluster", "RayJob")]

KUEUE, HOST = "kueue.x-k8s.io/", "kubernetes.io/hostname"
SET_ASIDE = Node(name="aside", labels={"abeyance.dev/pool": "aside"}, taints=["abeyance.dev/pool=aside:NoSchedule"])


def ample(kueue, flavor=None):
    return kueue.queue(quotas(flavor or kueue.default_flavor, 4))


def test_every_host_of_every_worker_group_is_charged(cluster, kueue):
    """A RayCluster is charged for its head, and for each host of each replica of each group. A group may be empty."""
    groups = [
        worker_group(pod_template(cpu="200m"), "pairs", 2, numOfHosts=2),
        worker_group(pod_template(cpu="50m"), "single"),
        worker_group(pod_template(cpu="1"), "idle", 0),
    ]
    queue = ample(kueue)
    work = Work(cluster.create(ray_cluster(queue, workers=groups)), queue)
    cluster.eventually(running(work, 6) & work.is_charged_for_its_pods(queue.cluster_queue))


def test_worker_group_is_charged_for_its_minimum(cluster, kueue):
    """KubeRay raises a group's replicas to its minReplicas, and those pods need quota too."""
    work = cluster.create(ray_cluster(ample(kueue), workers=[worker_group(pod_template(), minReplicas=2)]))
    cluster.eventually(running(work, 3))
    cluster.eventually(admitted(work, pods=3), within=timeouts.PROMPT)


def test_ray_cluster_that_gains_a_group_is_queued_again(cluster, kueue):
    """A running RayCluster that gains a worker group loses its Workload, and runs on one that has the group."""
    work = cluster.create(ray_cluster(ample(kueue)))
    cluster.eventually(running(work, 2))
    first = work.workload()

    work.patch([{"op": "add", "path": "/spec/workerGroupSpecs/-", "value": worker_group(pod_template(), "more")}])
    cluster.eventually(gone(first) & admitted(work, pods=3) & ~suspended(work))
    cluster.eventually(running(work, 3))


def test_head_and_workers_share_a_required_topology(cluster, kueue):
    """A head and its workers that form a pod set group run in one domain of the topology."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": HOST}]))
    flavor = kueue.flavor(nodeLabels=cluster.nodes.selector or {"kubernetes.io/os": "linux"}, topologyName=topology)
    together = pod_template(annotations={f"{KUEUE}podset-required-topology": HOST, f"{KUEUE}podset-group-name": "ray"})
    work = cluster.create(
        ray_cluster(ample(kueue, flavor), head=together, workers=[worker_group(together, replicas=2)])
    )
    cluster.eventually(running(work, 3))

    host = work.pods()[0].first.object["spec"]["nodeName"]
    cluster.eventually(running(work, 3, on=[host]), within=timeouts.PROMPT)


def test_fault_tolerant_head_has_quota_for_its_cleanup(cluster, kueue):
    """With GCS fault tolerance, a small head asks for as much as the pod that later cleans up its Redis."""
    tolerant = ray_cluster(kueue.queue(cpu=0), gcsFaultToleranceOptions={"redisAddress": "127.0.0.1:6379"})
    # KubeRay would hold its deletion until a real Redis had been cleaned.
    tolerant["spec"]["managedBy"] = f"{KUEUE}multikueue"

    def covers_cleanup(workload):
        head = dig(workload, "spec", "podSets", 0, "template", "spec", "containers", 0)
        return head["resources"]["requests"] == {"cpu": "200m", "memory": "256Mi"}

    cluster.eventually(has_workload(cluster.create(tolerant), "whose head asks for 200m and 256Mi", covers_cleanup))


@nodes(NodeWith(name="plain"), SET_ASIDE)
def test_default_submitter_is_charged_and_placed(cluster, kueue):
    """The submitter pod that KubeRay makes up for a RayJob is charged, and runs on the job's flavor."""
    queue = ample(kueue, kueue.flavor(nodeLabels=SET_ASIDE.labels, tolerations=SET_ASIDE.tolerations()))
    work = Work(cluster.create(ray_job(queue)), queue)
    cluster.eventually(work.is_charged_for_its_pods(queue.cluster_queue))

    def astray(pod):
        return not SET_ASIDE.labels.items() <= dig(pod, "spec", "nodeSelector", default={}).items()

    cluster.never(has_pod(work, "that is not confined to its flavor", astray), until=sentinel())


def test_sidecar_submitter_is_charged_to_the_head(cluster, kueue):
    """A RayJob in SidecarMode has no submitter pod, and is charged for the container that KubeRay adds to its head."""
    queue = ample(kueue)
    work = Work(cluster.create(ray_job(queue, submissionMode="SidecarMode")), queue)
    cluster.eventually(admitted(work, pods=2) & work.is_charged_for_its_pods(queue.cluster_queue))


def test_ray_job_whose_submitter_fails_returns_its_quota(cluster, kueue):
    """A RayJob fails with its submitter. Its Workload is finished, its cluster goes, and the next job runs."""
    queue = kueue.queue(cpu="300m")
    work = cluster.create(ray_job(queue, submitterPodTemplate=pod_template(), submitterConfig={"backoffLimit": 0}))
    cluster.eventually(running(work, 3))
    rival = cluster.create(job(queue, name="rival"))
    cluster.never(reserved(rival), until=sentinel())

    next(each for each in work.pods() if each.first.object["metadata"]["ownerReferences"][0]["kind"] == "Job").fail()
    cluster.eventually(failed(work) & finished(work) & ~running(work) & running(rival))


def test_invalid_ray_job_returns_its_quota(cluster, kueue):
    """A RayJob that KubeRay finds invalid will never run, so its Workload is finished."""
    work = cluster.create(ray_job(ample(kueue), activeDeadlineSeconds=-1))
    cluster.eventually(failed(work))
    cluster.eventually(finished(work), within=timeouts.PROMPT)


def test_ray_job_on_an_existing_cluster_is_not_queued(cluster, kueue):
    """A RayJob that selects a RayCluster runs on that one's quota, and gets no Workload of its own."""
    queue = ample(kueue)
    host = cluster.create(ray_cluster(queue))
    guest = ray_job(queue, clusterSelector={"ray.io/cluster": host.name}, submissionMode="HTTPMode")
    del guest["spec"]["rayClusterSpec"]
    work = cluster.create(guest)
    cluster.never(has_workload(work), until=running(host, 2))
    cluster.never(has_workload(work), until=sentinel())


def test_what_kueue_cannot_queue_is_refused(cluster, kueue):
    """The limitations in Kueue's pages on RayClusters and RayJobs are enforced, and so are its topology annotations."""
    queue = kueue.queue(cpu=0)

    def groups(count):
        return [worker_group(pod_template(), f"group-{index}") for index in range(count)]

    malformed = pod_template(annotations={f"{KUEUE}podset-required-topology": "not a label"})
    sliced = {f"{KUEUE}podset-slice-required-topology": HOST, f"{KUEUE}podset-slice-size": "2"}
    for message, options in [
        ("enableInTreeAutoscaling", {"enableInTreeAutoscaling": True}),
        ("workerGroupSpecs: Too many", {"workers": groups(18)}),
        ("reserved for the head", {"workers": [worker_group(pod_template(), "head")]}),
        ("headGroupSpec.*required-topology", {"head": malformed}),
        ("workerGroupSpecs.*required-topology", {"workers": [worker_group(malformed)]}),
        ("greater than pod set count", {"workers": [worker_group(pod_template(annotations=sliced))]}),
    ]:
        for manifest in ray_cluster(queue, **options), ray_job(queue, cluster=ray_cluster(**options)):
            with cluster.refuses(message):
                cluster.create(manifest)
    for message, spec in [
        ("shutdownAfterJobFinishes", {"shutdownAfterJobFinishes": False}),
        ("existing cluster", {"clusterSelector": {"ray.io/cluster": "other"}}),
        ("rayClusterSpec.*Required", {"rayClusterSpec": None}),
    ]:
        with cluster.refuses(message):
            cluster.create(ray_job(queue, **spec))
    largest = cluster.create(ray_cluster(queue, workers=groups(7)))
    cluster.eventually(suspended(largest) & has_workload(largest))


def test_running_ray_cluster_cannot_leave_its_queue(cluster, kueue):
    """A running RayCluster's queue label can be neither changed nor removed."""
    work = cluster.create(ray_cluster(ample(kueue)))
    cluster.eventually(running(work, 2))
    for value in "another", None:
        with cluster.refuses("queue-name"):
            work.patch({"metadata": {"labels": {f"{KUEUE}queue-name": value}}})
