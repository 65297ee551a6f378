"""RayCluster, and RayJob, which makes a RayCluster for each attempt and submits a program to it."""

import re

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.judge.job_kind import JobKind, PodSet, Result, labelled_pods

API = "ray.io/v1"
CLUSTER_LABEL = "ray.io/cluster"
#: Without it KubeRay appends `ray start` to a container's command.
OWN_COMMAND = {"ray.io/overwrite-container-cmd": "true"}

#: What KubeRay asks for a submitter that the job does not describe.
_SUBMITTER = {"name": "submitter", "resources": {"requests": {"cpu": "500m", "memory": "200Mi"}}}
#: What follows a RayJob's name in that of its cluster. Kubernetes' random suffixes have no vowels.
_SUFFIX = r"(-raycluster)?-[b-df-hj-np-tv-xz24-9]{5}"


class RayCluster(JobKind):
    kind = "RayCluster"
    framework = "ray.io/raycluster"
    finishes = False
    optional = multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return is_true(job, "RayClusterSuspended")

    def pod_sets(self, job: Obj) -> dict[str, PodSet] | None:
        return _pod_sets(job, dig(job, "spec", default={}))

    def build(self, template: Obj) -> Obj:
        spec = cluster_spec(template, [worker_group(template)])
        return {"apiVersion": API, "metadata": {"annotations": dict(OWN_COMMAND)}, "spec": spec}

    def started(self, job: Obj) -> bool:
        return bool(dig(job, "status", "state") == "ready" or is_true(job, "HeadPodReady"))

    def result(self, job: Obj) -> None:
        return None

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")


class RayJob(JobKind):
    kind = "RayJob"
    framework = "ray.io/rayjob"
    runtime = "Ray"
    optional = multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return _stage(job) == "Suspended"

    def pod_sets(self, job: Obj) -> dict[str, PodSet] | None:
        cluster = dig(job, "spec", "rayClusterSpec")
        if not cluster or not (found := _pod_sets(job, cluster)):
            return None
        mode = dig(job, "spec", "submissionMode", default="K8sJobMode")
        if mode == "K8sJobMode":
            own = dig(job, "spec", "submitterPodTemplate", "spec", default={"containers": [_SUBMITTER]})
            return found | {"submitter": PodSet(1, own)}
        if mode == "SidecarMode":
            head = found["head"].spec
            return found | {"head": PodSet(1, head | {"containers": [*head.get("containers", ()), _SUBMITTER]})}
        return found

    def build(self, template: Obj) -> Obj:
        cluster = RayCluster().build(template)
        return cluster | {"spec": job_spec(cluster["spec"]) | {"submitterPodTemplate": template}}

    def started(self, job: Obj) -> bool:
        # Not `startTime`, which KubeRay sets on a job that is created suspended.
        has_cluster = dig(job, "status", "rayClusterStatus", "conditions")
        return bool(has_cluster) or _stage(job) in ("Waiting", "Running", "Retrying", "Complete", "Failed")

    def result(self, job: Obj) -> Result | None:
        if _stage(job) not in ("Complete", "Failed", "ValidationFailed"):
            return None
        return "succeeded" if (_stage(job), dig(job, "status", "jobStatus")) == ("Complete", "SUCCEEDED") else "failed"

    def pods(self, job: Change, world: World) -> list[Change]:
        """No label of a cluster's pod names the RayJob, but the cluster's name begins with it."""
        ours = re.compile(re.escape(job.name) + _SUFFIX)
        near = (each for each in world.all(job.cluster, "Pod") if each.namespace == job.namespace)
        nodes = [it for it in near if ours.fullmatch(dig(it.object, "metadata", "labels", CLUSTER_LABEL, default=""))]
        return nodes + labelled_pods(job, world, "batch.kubernetes.io/job-name")


def worker_group(template: Obj, name: str = "workers", replicas: int = 1, **fields: object) -> Obj:
    """A Ray cluster's group of workers. Other keywords are its fields."""
    return {"groupName": name, "replicas": replicas, "rayStartParams": {}, "template": template, **fields}


def cluster_spec(head: Obj, workers: list[Obj]) -> Obj:
    return {"headGroupSpec": {"rayStartParams": {}, "template": head}, "workerGroupSpecs": workers}


def job_spec(cluster: Obj) -> Obj:
    return {"entrypoint": "true", "shutdownAfterJobFinishes": True, "rayClusterSpec": cluster}


def _stage(job: Obj) -> str:
    return str(dig(job, "status", "jobDeploymentStatus", default=""))


def _pod_sets(job: Obj, cluster: Obj) -> dict[str, PodSet] | None:
    """With fault tolerance the head's quota must also cover a later cleanup pod, of which the job says nothing."""
    if "gcsFaultToleranceOptions" in cluster or dig(job, "metadata", "annotations", "ray.io/ft-enabled") == "true":
        return None
    found = {"head": PodSet(1, dig(cluster, "headGroupSpec", "template", "spec", default={}))}
    for group in dig(cluster, "workerGroupSpecs", default=()):
        replicas = max(dig(group, "replicas", default=0), dig(group, "minReplicas", default=0))
        size = min(replicas, dig(group, "maxReplicas", default=replicas)) * (group.get("numOfHosts") or 1)
        found[group.get("groupName", "").lower()] = PodSet(size, dig(group, "template", "spec", default={}))
    return found
