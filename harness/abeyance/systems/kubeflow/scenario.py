"""Builders of Kubeflow's jobs. Each ends as its first pod, by name, does."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.kubeflow.install import MPI_API, TRAINING_API
from abeyance.systems.kueue.scenario.jobs import pod_template, queued


def pytorch_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """A PyTorchJob of a master alone: a worker would need the operator's own init image."""
    master = _role(pod)
    master["template"]["spec"]["containers"][0]["name"] = "pytorch"
    return queued(TRAINING_API, "PyTorchJob", queue, name, {"pytorchReplicaSpecs": {"Master": master}})


def mpi_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """An MPIJob of a launcher and one worker."""
    spec = {"runPolicy": {"backoffLimit": 0}, "mpiReplicaSpecs": {"Launcher": _role(pod), "Worker": _role(pod)}}
    return queued(MPI_API, "MPIJob", queue, name, spec)


def _role(pod: dict[str, Any]) -> Obj:
    return {"replicas": 1, "restartPolicy": "Never", "template": pod_template(**pod)}
