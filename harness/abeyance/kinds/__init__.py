"""How to read each kind of job."""

from abeyance.kinds.base import QUEUE_LABEL, JobKind
from abeyance.kinds.batch_job import BatchJob
from abeyance.kinds.jobset import JobSet
from abeyance.kinds.kubeflow import MPIJob, PyTorchJob
from abeyance.kinds.lm_eval_job import LMEvalJob
from abeyance.kinds.plain_pod import PlainPod

JOB_KINDS: dict[str, JobKind] = {
    each.kind: each for each in (BatchJob(), PlainPod(), JobSet(), PyTorchJob(), MPIJob(), LMEvalJob())
}

__all__ = ["JOB_KINDS", "QUEUE_LABEL", "JobKind"]
