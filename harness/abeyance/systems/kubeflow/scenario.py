"""Builders of the jobs that other operators run. Each ends as its first pod, by name, does."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.jobset.install import API as JOBSET_API
from abeyance.systems.kubeflow.install import MPI_API, TRAINING_API
from abeyance.systems.kueue.scenario.jobs import job, pod_template, queued_metadata


def job_set(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """A JobSet of one Job. Other keywords go to `pod_template`."""
    spec = {"replicatedJobs": [{"name": "main", "replicas": 1, "template": {"spec": job(**pod)["spec"]}}]}
    return _queued(JOBSET_API, "JobSet", queue, name, spec)


def pytorch_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """A PyTorchJob of a master alone: a worker would need the operator's own init image."""
    master = _role(pod)
    master["template"]["spec"]["containers"][0]["name"] = "pytorch"
    return _queued(TRAINING_API, "PyTorchJob", queue, name, {"pytorchReplicaSpecs": {"Master": master}})


def mpi_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """An MPIJob of a launcher and one worker."""
    spec = {"runPolicy": {"backoffLimit": 0}, "mpiReplicaSpecs": {"Launcher": _role(pod), "Worker": _role(pod)}}
    return _queued(MPI_API, "MPIJob", queue, name, spec)


def _role(pod: dict[str, Any]) -> Obj:
    return {"replicas": 1, "restartPolicy": "Never", "template": pod_template(**pod)}


def _queued(api_version: str, kind: str, queue: Handle | None, name: str, spec: Obj) -> Obj:
    metadata = queued_metadata(queue, name, None, None, None)
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
