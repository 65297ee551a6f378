"""Kubeflow's PyTorchJob and MPIJob, which share the shape of their status."""

from abc import ABC
from typing import ClassVar

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.judge.job_kind import JobKind, PodSet, Result

TRAINING_API = "kubeflow.org/v1"
MPI_API = "kubeflow.org/v2beta1"


class _KubeflowJob(JobKind, ABC):
    suspend_path = ("spec", "runPolicy", "suspend")
    multikueue = True
    #: The field of its spec that lists its roles.
    roles: ClassVar[str]

    def reports_suspended(self, job: Obj) -> bool:
        return is_true(job, "Suspended")

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        return {
            role.lower(): PodSet(dig(each, "replicas", default=1), dig(each, "template", "spec", default={}))
            for role, each in dig(job, "spec", self.roles, default={}).items()
        }

    def started(self, job: Obj) -> bool:
        # Not `startTime`, which the training operator sets on a job that is still suspended.
        roles = dig(job, "status", "replicaStatuses", default={}).values()
        return any(dig(each, count) for each in roles for count in ("active", "succeeded", "failed"))

    def result(self, job: Obj) -> Result | None:
        if is_true(job, "Succeeded"):
            return "succeeded"
        return "failed" if is_true(job, "Failed") else None


class PyTorchJob(_KubeflowJob):
    kind = "PyTorchJob"
    framework = "kubeflow.org/pytorchjob"
    roles = "pytorchReplicaSpecs"

    def build(self, template: Obj) -> Obj:
        """A master alone: a worker would need the operator's own init image."""
        first, *others = template["spec"]["containers"]
        master = template | {"spec": template["spec"] | {"containers": [first | {"name": "pytorch"}, *others]}}
        return {"apiVersion": TRAINING_API, "spec": {self.roles: {"Master": _role(master)}}}

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")


class MPIJob(_KubeflowJob):
    kind = "MPIJob"
    framework = "kubeflow.org/mpijob"
    roles = "mpiReplicaSpecs"

    def build(self, template: Obj) -> Obj:
        roles = {"Launcher": _role(template), "Worker": _role(template)}
        return {"apiVersion": MPI_API, "spec": {"runPolicy": {"backoffLimit": 0}, self.roles: roles}}

    def pods(self, job: Change, world: World) -> list[Change]:
        # The launcher's pod belongs to a Job in between, so only labels tie it to the MPIJob.
        labels = {"training.kubeflow.org/operator-name": "mpi-operator", "training.kubeflow.org/job-name": job.name}
        return [
            each
            for each in world.all(job.cluster, "Pod")
            if each.namespace == job.namespace
            and labels.items() <= dig(each.object, "metadata", "labels", default={}).items()
        ]


def _role(template: Obj) -> Obj:
    return {"replicas": 1, "restartPolicy": "Never", "template": template}
