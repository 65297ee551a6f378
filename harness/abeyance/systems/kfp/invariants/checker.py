"""What the invariants of pipelines share."""

from abeyance.history import Change, Header, World
from abeyance.judge.invariant import Invariant
from abeyance.systems.kfp.kinds.tasks import Task, root_of
from abeyance.systems.kfp.kinds.workflow import place_of, workflow_of

GUIDES = "https://www.kubeflow.org/docs/components/pipelines/user-guides"


class PipelineInvariant(Invariant):
    component = "kfp"

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._seen: set[tuple[str, str, str]] = set()

    def judges(self, workflow: Change, subject: str) -> bool:
        """True once for each subject of a run, which then counts as judged."""
        key = workflow.cluster, workflow.uid, subject
        if new := key not in self._seen:
            self._seen.add(key)
            self.judged += 1
        return new

    def executed_by(self, pod: Change) -> tuple[Change, Task] | None:
        """The run and the task whose executor this pod is, if it is one."""
        if workflow := workflow_of(pod, self.world):
            place = place_of(pod.object, workflow.object)
            for task in root_of(workflow.object).walk():
                if place == f"{task.place}.executor":
                    return workflow, task
        return None
