"""Kubeflow Trainer's TrainJob."""

from abeyance.environments.extension import register
from abeyance.systems.trainer.install import Trainer
from abeyance.systems.trainer.invariants import TrainJobRunsWhatWasAdmitted
from abeyance.systems.trainer.kinds import TrainJob

register(Trainer, TrainJob, TrainJobRunsWhatWasAdmitted)
