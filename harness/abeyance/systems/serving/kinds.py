"""Kinds that run until they are deleted. None can be suspended: Kueue gates their pods."""

from abeyance.history import Change, Obj, World, dig
from abeyance.judge.job_kind import JobKind, PodSet

API = "apps/v1"
#: An annotation of the pods. A new value starts a rollout and changes nothing else.
REVISION = "abeyance.dev/revision"


class Server(JobKind):
    suspend_path = ()
    finishes = False
    multikueue = True

    def started(self, job: Obj) -> bool:
        return bool(dig(job, "status", "readyReplicas"))

    def result(self, job: Obj) -> None:
        return None

    def scaling(self, replicas: int) -> Obj:
        return {"spec": {"replicas": replicas}}

    def rollout(self, revision: str) -> Obj:
        return {"spec": {"template": {"metadata": {"annotations": {REVISION: revision}}}}}


class _Selecting(Server):
    def build(self, template: Obj) -> Obj:
        return {"apiVersion": API, "spec": selecting(template, "server", 2)}

    def manifests(self, template: Obj, name: str) -> list[Obj]:
        spec = selecting(template, name, 2)
        return [{"apiVersion": API, "kind": self.kind, "metadata": {"name": name}, "spec": spec}]


class Deployment(_Selecting):
    kind = "Deployment"
    framework = "deployment"
    workload_per_pod = True

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        return {"main": PodSet(1, dig(job, "spec", "template", "spec", default={}))}

    def workload_count(self, job: Obj) -> int:
        return replicas(job)

    def pods(self, job: Change, world: World) -> list[Change]:
        """ReplicaSets are not recorded. Each is named after its Deployment and the hash that its pods carry."""

        def is_its(pod: Obj) -> bool:
            name = f"{job.name}-{dig(pod, 'metadata', 'labels', 'pod-template-hash')}"
            owners = dig(pod, "metadata", "ownerReferences", default=())
            return any((each.get("kind"), each.get("name")) == ("ReplicaSet", name) for each in owners)

        return [pod for pod in world.all(job.cluster, "Pod") if pod.namespace == job.namespace and is_its(pod.object)]


class StatefulSet(_Selecting):
    kind = "StatefulSet"
    framework = "statefulset"

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        return {"main": PodSet(replicas(job), dig(job, "spec", "template", "spec", default={}))}

    def workload_count(self, job: Obj) -> int:
        return min(1, replicas(job))

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")


def replicas(job: Obj) -> int:
    return int(dig(job, "spec", "replicas", default=1))


def restarting(template: Obj) -> Obj:
    """The template with the only restart policy that these kinds allow."""
    return template | {"spec": template["spec"] | {"restartPolicy": "Always"}}


def selecting(template: Obj, name: str, count: int) -> Obj:
    """The spec of a Deployment or StatefulSet that selects its pods by its name."""
    own, metadata = {"abeyance.dev/server": name}, template.get("metadata", {})
    labelled = template | {"metadata": metadata | {"labels": metadata.get("labels", {}) | own}}
    return {"replicas": count, "selector": {"matchLabels": dict(own)}, "template": restarting(labelled)}
