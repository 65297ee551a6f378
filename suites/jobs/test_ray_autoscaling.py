"""Elastic RayClusters and RayJobs, with the scenario resizing them in the autoscaler's place."""

from abeyance import (
    Handle,
    Kueue,
    admitted,
    environment,
    extended,
    pending,
    ray_cluster,
    ray_job,
    running,
    sentinel,
    timeouts,
)
from abeyance.environments import Environment
from abeyance.environments.for_kinds import with_kinds
from abeyance.systems.jobs.scenario import quotas
from abeyance.systems.jobs.work import Work

ELASTIC_KUEUE = Environment((Kueue(featureGates={"ElasticJobsViaWorkloadSlices": True}),))
pytestmark = [extended, environment(with_kinds(ELASTIC_KUEUE, "RayCluster", "RayJob"))]

ELASTIC = {"kueue.x-k8s.io/elastic-job": "true"}


def scale(ray, replicas):
    ray.patch([{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": replicas}])


def test_ray_cluster_grows_only_within_its_quota(cluster, kueue):
    """An elastic RayCluster's new workers wait for quota while its old pods run on, and a shrunk one holds less."""
    queue = kueue.queue(cpu="200m")
    work = cluster.create(ray_cluster(queue, annotations=ELASTIC))
    cluster.eventually(running(work, 2))

    scale(work, 2)
    cluster.never(~running(work, 2), until=pending(work, "quota"))
    cluster.never(~running(work, 2), until=sentinel())

    kueue.set_quota(queue, cpu="300m")
    cluster.eventually(admitted(work, pods=3) & running(work, 3))

    scale(work, 0)
    cluster.eventually(running(work, 1) & Work(work, queue).is_charged_for_its_pods(queue.cluster_queue))


def test_ray_job_follows_its_autoscaled_cluster(cluster, kueue):
    """When the autoscaler adds a worker to a RayJob's cluster, the RayJob is admitted again at that size."""
    queue = kueue.queue(quotas(kueue.default_flavor, 4))
    autoscaled = ray_cluster(annotations=ELASTIC, enableInTreeAutoscaling=True)
    work = cluster.create(ray_job(queue, cluster=autoscaled, submissionMode="InteractiveMode", entrypoint=""))
    cluster.eventually(running(work, 2))

    (own,) = cluster.now(["RayCluster"]).owned_by(cluster.name, work.uid, "RayCluster")
    scale(Handle(cluster, own.object), 2)
    cluster.eventually(admitted(work, pods=3) & running(work, 3))


def test_autoscaler_sidecar_is_charged(cluster, kueue):
    """The container that KubeRay adds to the head of an autoscaled RayCluster counts toward its quota."""
    queue = kueue.queue(quotas(kueue.default_flavor, 4))
    work = Work(cluster.create(ray_cluster(queue, annotations=ELASTIC, enableInTreeAutoscaling=True)), queue)
    cluster.eventually(running(work, 2))
    cluster.eventually(work.is_charged_for_its_pods(queue.cluster_queue), within=timeouts.PROMPT)
