"""The environments of MultiKueue's scenarios. They are few, since each change restarts Kueue on every cluster."""

import pytest

from abeyance.scenario.marks import environment, gate
from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.jobset.scenario import job_set
from abeyance.systems.kubeflow.install import MPIOperator, TrainingOperator
from abeyance.systems.kubeflow.scenario import mpi_job, pytorch_job
from abeyance.systems.kueue.scenario.jobs import job
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.install import MultiKueue

#: The impatient manager's, in seconds. It outlasts a manager's first attempt to reconnect, which comes after five.
WORKER_LOST_TIMEOUT = 10

#: The mark for a manager and its workers, with only the batch Job integration.
on_multikueue = environment(MULTIKUEUE)
#: As `on_multikueue`, with a manager that soon gives a worker up.
on_impatient_multikueue = environment(
    MultiKueue(workerLostTimeout=f"{WORKER_LOST_TIMEOUT}s", gcInterval="1s"), topology=MULTIKUEUE.topology
)
_with_operators = environment(
    MultiKueue("Job", "JobSet", "PyTorchJob", "MPIJob"),
    JobSetOperator(),
    TrainingOperator(),
    MPIOperator(),
    topology=MULTIKUEUE.topology,
)

#: Runs a scenario for each kind of job, whose builder it gets as `build`. A batch Job needs no operator,
#: so it alone is in the gate.
each_job_kind = pytest.mark.parametrize(
    "build",
    [
        pytest.param(job, id="batch", marks=gate),
        pytest.param(job_set, id="jobset", marks=_with_operators),
        pytest.param(pytorch_job, id="pytorch", marks=_with_operators),
        pytest.param(mpi_job, id="mpi", marks=_with_operators),
    ],
)
