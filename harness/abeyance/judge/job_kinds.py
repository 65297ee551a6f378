"""How to read each kind of job."""

from abeyance.judge.job_kind import QUEUE_LABEL, JobKind
from abeyance.systems.jobset.kinds import JobSet
from abeyance.systems.kubeflow.kinds import MPIJob, PyTorchJob
from abeyance.systems.kueue.kinds.batch_job import BatchJob
from abeyance.systems.kueue.kinds.plain_pod import PlainPod
from abeyance.systems.trustyai.kinds import LMEvalJob

JOB_KINDS: dict[str, JobKind] = {
    each.kind: each for each in (BatchJob(), PlainPod(), JobSet(), PyTorchJob(), MPIJob(), LMEvalJob())
}

__all__ = ["JOB_KINDS", "QUEUE_LABEL", "JobKind"]
