"""What scenarios of Kubeflow Pipelines use."""

from abeyance.environments.environment import PIPELINES, QUEUED_PIPELINES
from abeyance.systems.kfp.install import KFP
from abeyance.systems.kfp.kinds.outcomes import TaskState
from abeyance.systems.kfp.scenario.admin import GPU_NODE, KFPAdmin
from abeyance.systems.kfp.scenario.run import Run
