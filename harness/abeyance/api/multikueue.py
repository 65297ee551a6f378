"""What MultiKueue's scenarios use."""

from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.kubeflow.install import MPIOperator, TrainingOperator
from abeyance.systems.kubeflow.scenario import job_set, mpi_job, pytorch_job
from abeyance.systems.multikueue.install import MultiKueue
from abeyance.systems.multikueue.scenario.conditions import (
    assigned,
    connected,
    disconnected,
    mirrors,
    offered,
    sent_back,
    started,
)
from abeyance.systems.multikueue.scenario.environments import (
    WORKER_LOST_TIMEOUT,
    each_job_kind,
    on_impatient_multikueue,
    on_multikueue,
)
from abeyance.systems.multikueue.scenario.fleet import FLAVOR_LABELS, Fleet
from abeyance.systems.multikueue.scenario.witnesses import await_sync, synced
from abeyance.systems.multikueue.scenario.worker import Worker
