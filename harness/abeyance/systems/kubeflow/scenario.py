"""Builders of Kubeflow's jobs. Each ends as its first pod, by name, does."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.kubeflow.kinds import MPI_API, TRAINING_API, MPIJob, PyTorchJob
from abeyance.systems.kueue.scenario.jobs import pod_template, queued


def pytorch_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """A PyTorchJob of a master alone: a worker would need the operator's own init image."""
    return queued(TRAINING_API, "PyTorchJob", queue, name, PyTorchJob().build(pod_template(**pod))["spec"])


def mpi_job(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """An MPIJob of a launcher and one worker."""
    return queued(MPI_API, "MPIJob", queue, name, MPIJob().build(pod_template(**pod))["spec"])
