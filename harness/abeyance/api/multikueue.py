"""What MultiKueue's scenarios use."""

from abeyance.components.jobset import JobSetOperator
from abeyance.components.kubeflow import MPIOperator, TrainingOperator
from abeyance.components.multikueue import MultiKueue
from abeyance.scenario.multikueue.conditions import (
    assigned,
    connected,
    disconnected,
    mirrors,
    offered,
    sent_back,
    started,
)
from abeyance.scenario.multikueue.environments import (
    WORKER_LOST_TIMEOUT,
    each_job_kind,
    on_impatient_multikueue,
    on_multikueue,
)
from abeyance.scenario.multikueue.fleet import FLAVOR_LABELS, Fleet
from abeyance.scenario.multikueue.witnesses import await_sync, synced
from abeyance.scenario.multikueue.worker import Worker
from abeyance.scenario.operator_jobs import job_set, mpi_job, pytorch_job
