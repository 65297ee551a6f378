"""One account of each task, in words, with the run that filled the cache where the history shows it."""

import json

from abeyance.history import Change, Obj, World, dig
from abeyance.systems.kfp.kinds.outcomes import Outcome, TaskState, outcomes
from abeyance.systems.kfp.kinds.resources import accelerators, in_words
from abeyance.systems.kfp.kinds.tasks import Task
from abeyance.systems.kfp.kinds.workflow import phase, run_id


class Accounts:
    def __init__(self, world: World) -> None:
        self._world = world
        self._told: dict[tuple[str, str], list[str]] = {}
        #: The last execution of each piece of work: its run's name, and its task.
        self._executions: dict[str, tuple[str, Task]] = {}
        #: For each task that was served from the cache, that execution, if it is known.
        self._sources: dict[tuple[str, str], tuple[str, Task] | None] = {}
        self.notices: list[str] = []

    def update(self, workflow: Change) -> dict[str, Outcome]:
        found = outcomes(workflow, self._world)
        for name, each in found.items():
            if each.state is TaskState.EXECUTED and (workflow.uid, name) not in self._sources:
                self._sources[workflow.uid, name] = None
                self._executions[_work(workflow, each.task)] = workflow.name, each.task
            elif each.state is TaskState.CACHED and (workflow.uid, name) not in self._sources:
                self._sources[workflow.uid, name] = source = self._executions.get(_work(workflow, each.task))
                if source and (wanted := accelerators(each.task.container)) and not accelerators(source[1].container):
                    self.notices.append(
                        f"task {name} asks for {in_words(wanted)}, and was served from a cache entry made without one; "
                        "by design, the cache's key leaves resources out"
                    )
        width = max(map(len, found), default=0)
        self._told[workflow.cluster, workflow.uid] = [
            f"run {run_id(workflow.object)} (Workflow {workflow.name}): {phase(workflow.object)}",
            *(f"  {name:{width}}  {self._describe(workflow, each)}" for name, each in found.items()),
        ]
        return found

    def lines(self) -> list[str]:
        return [line for lines in self._told.values() for line in lines]

    def _describe(self, workflow: Change, outcome: Outcome) -> str:
        if outcome.state is not TaskState.CACHED:
            return f"{outcome.state}: {' '.join(outcome.reason.split())}".removesuffix(": ")
        source, wanted = self._sources[workflow.uid, outcome.task.name], accelerators(outcome.task.container)
        filled = f"by {source[0]}" if source else "by an earlier run"
        unused = f", so it never needed its {in_words(wanted)}" if wanted else ""
        return f"{outcome.state}, filled {filled}: no executor ran{unused}"


def _work(workflow: Change, task: Task) -> str:
    """Equal for two tasks that KFP's cache cannot tell apart. It has inputs' origins in place of their values."""
    pipeline = dig(workflow.object, "metadata", "generateName", default=workflow.name)
    return json.dumps([workflow.cluster, workflow.namespace, pipeline, _recipe(task)], sort_keys=True)


def _recipe(task: Task) -> object:
    program = [task.container.get(key) for key in ("image", "command", "args")] if task.container else task.name
    inputs = {
        name: _origin(task, given)
        for sort in ("parameters", "artifacts")
        for name, given in dig(task.spec, "inputs", sort, default={}).items()
    }
    return program, inputs


def _origin(task: Task, given: Obj) -> object:
    """Where an input comes from, traced to a constant or to one of the run's parameters."""
    group = task.parent
    output = given.get("taskOutputParameter") or given.get("taskOutputArtifact")
    if group and output and (producer := group.children.get(output["producerTask"])):
        return output, _recipe(producer)
    name = given.get("componentInputParameter") or given.get("componentInputArtifact")
    if not (group and name):
        return given
    if not group.parent:
        values = group.driver.document("runtime-config") if group.driver else {}
        default = dig(group.component, "inputDefinitions", "parameters", name, "defaultValue")
        return dig(values, "parameterValues", name, default=default)
    handed = dig(group.spec, "inputs", "parameters", name) or dig(group.spec, "inputs", "artifacts", name)
    # An iteration takes its item from its loop.
    return _origin(group, handed) if handed else (group.name, group.parent.spec, _recipe(group.parent))
