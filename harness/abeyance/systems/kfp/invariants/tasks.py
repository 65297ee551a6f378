"""A run's tasks really ran, when they should have, and in their order."""

from collections.abc import Iterator
from dataclasses import dataclass

from abeyance.history import Change, Header, Note, Violation, World, dig
from abeyance.systems.kfp.invariants.account import Accounts
from abeyance.systems.kfp.invariants.checker import GUIDES, PipelineInvariant
from abeyance.systems.kfp.kinds.outcomes import Outcome, TaskState
from abeyance.systems.kfp.kinds.tasks import root_of
from abeyance.systems.kfp.kinds.workflow import (
    ENDED,
    is_run,
    main_state,
    node_name,
    phase,
    place_of,
    run_id,
    workflow_of,
)


class SucceededMeansRan(PipelineInvariant):
    """In a succeeded run, every task that the pipeline declares ran, was served from the cache, or was skipped by
    its condition. One that ran had a pod that exited with 0.
    """

    id = "succeeded-run-accounts-for-each-task"
    claim = "in a succeeded run every task ran, was served from the cache, or was skipped by its condition"
    source = f"{GUIDES}/core-functions/control-flow/"
    exceptions = "The pod, for a run that is older than the recording."
    watches = frozenset({"Workflow", "Pod"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._accounts = Accounts(world)
        self.notices = self._accounts.notices
        #: For each run that the history has from its start, the nodes whose pods have exited with 0.
        self._ran: dict[tuple[str, str], set[str]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Pod":
            workflow = workflow_of(change, self.world)
            if workflow and dig(main_state(change.object), "terminated", "exitCode") == 0:
                self._ran.get((change.cluster, workflow.uid), set()).add(node_name(change.object))
        elif is_run(change.object):
            key = change.cluster, change.uid
            if change.op == "created":
                self._ran[key] = set()
            found = self._accounts.update(change)
            if phase(change.object) == "Succeeded" and self.judges(change, "end"):
                lacking = [(name, self._lack(each, self._ran.get(key))) for name, each in found.items()]
                if lines := [change.line(f"task {name}: {text}") for name, text in lacking if text]:
                    yield self.violation(f"the run of {change.subject} succeeded, yet:", *lines)
                elif not found:
                    yield self.violation(f"the run of {change.subject} succeeded, yet:", change.line("it has no task"))
            if change.op == "deleted":
                self._ran.pop(key, None)

    def end(self, t: float) -> list[Violation]:
        for cluster in self.header.clusters:
            for workflow in self.world.all(cluster, "Workflow"):
                if is_run(workflow.object):
                    self._accounts.update(workflow)
        self.account = self._accounts.lines()
        return []

    def _lack(self, outcome: Outcome, ran: set[str] | None) -> str:
        task = outcome.task
        if outcome.state is TaskState.EXECUTED and task.executor:
            unseen = ran is not None and task.executor.last["name"] not in ran
            return "no pod of it exited with 0" if unseen else ""
        if outcome.state in (TaskState.CACHED, TaskState.SKIPPED):
            return ""
        return f"{outcome.state} ({outcome.reason})".removesuffix(" ()")


class CachingOffMeansRuns(PipelineInvariant):
    id = "caching-off-is-never-cached"
    claim = "a task whose caching is off, by itself or for its whole run, is never served from the cache"
    source = f"{GUIDES}/core-functions/caching/"
    exceptions = "A whole run's setting, unless a scenario submitted it: no Workflow shows that."
    watches = frozenset({"Workflow"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Runs that were submitted with caching off. The SDK applies that, so no Workflow tells of it.
        self._uncached: set[str] = set()

    def notice(self, note: Note) -> None:
        if note.data.get("caching") is False:
            self._uncached.add(note.data["run"])

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        for task in root_of(change.object).walk() if is_run(change.object) else ():
            decided = task.container and task.driver and task.driver.phase == "Succeeded"
            if decided and self.judges(change, task.name) and task.cached:
                own = not dig(task.spec, "cachingOptions", "enableCache")
                if own or run_id(change.object) in self._uncached:
                    summary = (
                        f"caching is off for {f'task {task.name}' if own else 'the run'} of {change.subject}, yet:"
                    )
                    yield self.violation(summary, change.line(f"task {task.name}: cached-decision=true"))


@dataclass
class _Life:
    place: str
    created: Change
    ended: Change | None = None


class TasksStartInOrder(PipelineInvariant):
    """A task's first pod is created only after every pod of the tasks that it depends on has ended."""

    id = "task-follows-its-dependencies"
    claim = "a task starts only after those that it depends on have ended"
    source = f"{GUIDES}/components/compose-components-into-pipelines/"
    exceptions = "A run that is older than the recording."
    watches = frozenset({"Workflow", "Pod"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The pods of each run that the history has from its start. They decide, and not what Argo says of them.
        self._lives: dict[tuple[str, str], dict[str, _Life]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Pod":
            workflow = workflow_of(change, self.world)
            if workflow and (lives := self._lives.get((change.cluster, workflow.uid))) is not None:
                life = lives.setdefault(change.uid, _Life(place_of(change.object, workflow.object), change))
                if not life.ended and _over(change):
                    life.ended = change
        elif change.op == "created" and is_run(change.object):
            self._lives[change.cluster, change.uid] = {}
        elif change.op == "deleted":
            yield from self._judge(change, self._lives.pop((change.cluster, change.uid), {}))

    def end(self, t: float) -> Iterator[Violation]:
        for (cluster, uid), lives in self._lives.items():
            if workflow := self.world.by_uid(cluster, uid):
                yield from self._judge(workflow, lives)

    def _judge(self, workflow: Change, lives: dict[str, _Life]) -> Iterator[Violation]:
        for task in root_of(workflow.object).walk():
            start = next((each.created for each in lives.values() if task.holds(each.place)), None)
            if not (start and task.parent):
                continue
            for earlier in (task.parent.children[name] for name in task.spec.get("dependentTasks", ())):
                self.judged += 1
                pods = [each for each in lives.values() if earlier.holds(each.place)]
                late = [each for each in pods if not each.ended or each.ended.rv > start.rv]
                if late or not pods:
                    lines = [each.ended.line("ended") if each.ended else each.created.line("created") for each in late]
                    summary = f"task {task.name} of {workflow.subject} started before {earlier.name} had ended:"
                    yield self.violation(summary, start.line(f"created for task {task.name}"), *lines)


def _over(pod: Change) -> bool:
    going = pod.op == "deleted" or dig(pod.object, "metadata", "deletionTimestamp")
    return bool(going or "terminated" in main_state(pod.object) or dig(pod.object, "status", "phase") in ENDED)
