"""JobSet."""

from abeyance.environments.extension import register
from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.jobset.kinds import JobSet

register(JobSetOperator, JobSet)
