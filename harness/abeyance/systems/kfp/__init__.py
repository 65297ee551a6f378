"""Kubeflow Pipelines."""

from pathlib import Path

from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import System
from abeyance.history import History, Obj
from abeyance.paths import KNOWN_DEFECTS
from abeyance.systems.kfp.install.component import KFP
from abeyance.systems.kfp.invariants import executors, run_state, tasks
from abeyance.systems.kfp.kinds.workflow import steps_of
from abeyance.systems.kfp.saved import holds_workflows, read_workflows
from abeyance.systems.kueue.install.component import Kueue

#: KFP alone, for `environment`.
PIPELINES = Environment((KFP(),))
#: KFP beside Kueue, for `environment`.
QUEUED_PIPELINES = Environment((KFP(), Kueue()))

register(KFP, tasks.SucceededMeansRan, tasks.CachingOffMeansRuns, tasks.TasksStartInOrder)
register(executors.ResourcesAsAsked, executors.RunsWithItsAccelerator, run_state.RunStateAgrees)


@register
class KFPSystem(System):
    name = "kfp"
    environment = QUEUED_PIPELINES
    fixtures = f"{__name__}.fixtures"
    known_defects = KNOWN_DEFECTS / "kfp.yaml"

    @classmethod
    def milestones(cls, obj: Obj) -> list[str]:
        steps = steps_of(obj) if obj["kind"] == "Workflow" else {}
        return [f"step {place} {step.phase}" for place, step in steps.items()]

    @classmethod
    def holds_saved(cls, path: Path) -> bool:
        return holds_workflows(path)

    @classmethod
    def read_saved(cls, path: Path) -> History:
        return read_workflows(path)
