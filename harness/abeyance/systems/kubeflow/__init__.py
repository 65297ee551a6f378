"""Kubeflow's PyTorchJob and MPIJob."""

from abeyance.environments.extension import register
from abeyance.systems.kubeflow.install import MPIOperator, TrainingOperator
from abeyance.systems.kubeflow.kinds import MPIJob, PyTorchJob

register(TrainingOperator, PyTorchJob, MPIOperator, MPIJob)
