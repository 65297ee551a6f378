"""An executor gets what its task asked for."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Violation, World, dig
from abeyance.judge.quantity import parse_quantity
from abeyance.systems.kfp.invariants.checker import PipelineInvariant
from abeyance.systems.kfp.kinds.resources import UNTYPED, Amounts, accelerators, asked, in_words
from abeyance.systems.kfp.kinds.workflow import main_container, main_state

_SDK = "https://kubeflow-pipelines.readthedocs.io/en/sdk-2.17.0/source/dsl.html#kfp.dsl.PipelineTask"


class ResourcesAsAsked(PipelineInvariant):
    """An executor has the requests and limits that its task asked for, and no device besides."""

    id = "executor-has-its-tasks-resources"
    claim = "an executor's resources are what its task asked for"
    source = _SDK
    exceptions = (
        "Amounts that a parameter sets; CPU and memory that the task left open; a task that passes its settings on."
    )
    watches = frozenset({"Pod"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if before or not (found := self.executed_by(change)):
            return
        workflow, task = found
        if task.component.get("taskConfigPassthroughs"):  # It hands its resources on to a job of its own.
            return
        self.judged += 1
        lines = []
        for side in ("requests", "limits"):
            given = _amounts(dig(main_container(change.object), "resources", side, default={}))
            wanted = asked(task.container, side)
            # A LimitRange may fill in what was left open, but nothing may hand out a device.
            unasked = side == "limits" and not dig(task.container, "resources", "accelerator")
            for name in [*wanted, *(each for each in given if "/" in each and unasked)]:
                if given.get(name) != wanted.get(name):
                    lines.append(change.line(f"{side}: asked for {_one(wanted, name)}, has {_one(given, name)}"))
        if lines:
            hint = "KFP drops a limit without set_accelerator_type" if UNTYPED in accelerators(task.container) else ""
            yield self.violation(f"the executor of task {task.name} of {workflow.subject} differs:", *lines, hint=hint)


class RunsWithItsAccelerator(PipelineInvariant):
    id = "executor-runs-with-its-accelerator"
    claim = "no executor runs on a node that lacks the accelerator that its task asked for"
    source = f"{_SDK}.set_accelerator_type"
    exceptions = "A node that had it when the pod was bound; a node that is not recorded."
    watches = frozenset({"Pod"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The node of each pod that has yet to run, as it was at the binding. It may lose a device after that.
        self._bound: dict[tuple[str, str], Change | None] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        key, name = (change.cluster, change.uid), dig(change.object, "spec", "nodeName")
        if not name or (before and _has_run(before)):
            return
        now = self.world.get(change.cluster, "Node", name)
        then = self._bound.setdefault(key, now)
        if _has_run(change) or change.op == "deleted":
            del self._bound[key]
        if not (now and _has_run(change) and (found := self.executed_by(change))):
            return
        workflow, task = found
        for kind, amount in accelerators(task.container).items():
            if kind == UNTYPED:
                continue
            self.judged += 1
            offers = [_amounts(dig(each.object, "status", "allocatable", default={})) for each in (now, then or now)]
            if all(each.get(kind, 0) < amount for each in offers):
                summary = f"task {task.name} of {workflow.subject} asked for {in_words({kind: amount})}, yet:"
                yield self.violation(summary, now.line(f"has {_one(offers[0], kind)}"), change.line(f"runs on {name}"))


def _has_run(pod: Change) -> bool:
    state = main_state(pod.object)
    return bool("running" in state or dig(state, "terminated", "startedAt"))


def _amounts(texts: dict[str, str]) -> Amounts:
    return {name: parse_quantity(text) for name, text in texts.items()}


def _one(amounts: Amounts, name: str) -> str:
    return in_words({name: amounts[name]}) if name in amounts else "none"
