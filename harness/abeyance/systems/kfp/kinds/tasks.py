"""A run's tasks, as its pipeline declares them. Each driver's inputs hold the part of the pipeline that it serves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from abeyance.history import Obj, dig
from abeyance.systems.kfp.kinds.workflow import Step, steps_of


@dataclass(frozen=True)
class Task:
    """A container's task, or a group: the whole pipeline, a nested one, a condition, a loop or an iteration."""

    #: With its groups before it, as in `for-loop-1/0/train`.
    name: str
    place: str
    spec: Obj
    parent: "Task | None"
    #: Decides on the condition and the cache, and writes the executor's pod spec.
    driver: Step | None
    own: Step | None
    #: What does the work. An importer and a volume operation have no executor, and do it in their own pod.
    executor: Step | None
    #: By their names in the pipeline.
    children: dict[str, "Task"] = field(default_factory=dict)

    @property
    def container(self) -> Obj:
        return self.driver.document("container") if self.driver else {}

    @property
    def component(self) -> Obj:
        return self.driver.document("component") if self.driver else {}

    @property
    def cached(self) -> bool:
        return bool(self.driver and self.driver.output("cached-decision") == "true")

    @property
    def skipped(self) -> bool:
        """By its own condition, or by that of a group around it."""
        declined = dig(self.spec, "triggerPolicy", "condition") and self.driver and self.driver.output("condition")
        return declined == "false" or bool(self.parent and self.parent.skipped)

    def holds(self, place: str) -> bool:
        """Whether a pod of that place is its own, or that of a task within it."""
        return place in (self.place, f"{self.place}-driver") or place.startswith(f"{self.place}.")

    def walk(self) -> Iterator["Task"]:
        """All tasks within it, each group before its own."""
        for child in self.children.values():
            yield child
            yield from child.walk()

    def leaves(self) -> Iterator["Task"]:
        """Those that an account names: a group counts only while its own tasks cannot begin."""
        for child in self.children.values():
            opened = child.driver and child.driver.phase == "Succeeded"
            if opened and "dag" in child.component:
                yield from child.leaves()
            else:
                yield child


def root_of(workflow: Obj) -> Task:
    return _task(steps_of(workflow), "", "root", {}, None)


def _task(steps: dict[str, Step], name: str, place: str, spec: Obj, parent: Task | None) -> Task:
    own, loops = steps.get(place), "parameterIterator" in spec
    driver = steps.get(f"{place}.iteration-driver" if loops else f"{place}-driver")
    executor = own if own and own.last.get("type") == "Pod" else steps.get(f"{place}.executor")
    task = Task(name, place, spec, parent, driver, own, executor)
    members: dict[str, tuple[str, Obj]]
    if loops:
        item = re.compile(rf"({re.escape(place)}\.iteration-iterations\((\d+):[^.]*\)\.iteration-item)-driver")
        found = sorted(filter(None, map(item.fullmatch, steps)), key=lambda match: int(match[2]))
        members = {match[2]: (match[1], {}) for match in found}
    else:
        declared = dig(task.component, "dag", "tasks", default={})
        members = {key: (f"{place}.{key}", declared[key]) for key in _in_order(declared)}
    for key, (at, declaration) in members.items():
        task.children[key] = _task(steps, f"{name}/{key}".removeprefix("/"), at, declaration, task)
    return task


def _in_order(declared: Obj) -> list[str]:
    """Each after those that it depends on."""
    return list(
        TopologicalSorter({key: each.get("dependentTasks", ()) for key, each in declared.items()}).static_order()
    )
