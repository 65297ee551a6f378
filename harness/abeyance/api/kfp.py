"""What scenarios of Kubeflow Pipelines use."""

from abeyance.components.kfp import KFP
from abeyance.environments.environment import PIPELINES, QUEUED_PIPELINES
from abeyance.kinds.pipeline.outcomes import TaskState
from abeyance.scenario.pipelines.admin import GPU_NODE, KFPAdmin
from abeyance.scenario.pipelines.run import Run
