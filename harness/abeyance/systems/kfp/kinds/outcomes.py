"""What has become of each task of a run."""

from dataclasses import dataclass
from enum import StrEnum

from abeyance.history import Change, Obj, World, condition, dig
from abeyance.systems.kfp.kinds.tasks import Task, root_of
from abeyance.systems.kfp.kinds.workflow import Step, main_state, node_name
from abeyance.systems.kueue.kinds.plain_pod import PlainPod


class TaskState(StrEnum):
    """What became of a task."""

    EXECUTED = "executed"
    CACHED = "served from cache"
    SKIPPED = "skipped by a condition"
    WAITING = "waiting for quota"
    UNSCHEDULABLE = "unschedulable"
    FAILED = "failed"
    RUNNING = "running"
    PENDING = "pending"
    NOT_STARTED = "not started"


@dataclass(frozen=True)
class Outcome:
    task: Task
    state: TaskState
    #: In the words of whoever decided it.
    reason: str = ""


def outcomes(workflow: Change, world: World) -> dict[str, Outcome]:
    """By task. The Workflow alone tells all but a wait for quota, which takes its pod and that pod's Workload."""
    pods = {node_name(each.object): each for each in world.owned_by(workflow.cluster, workflow.uid, "Pod")}
    return {task.name: Outcome(task, *_state(task, pods, world)) for task in root_of(workflow.object).leaves()}


def _state(task: Task, pods: dict[str, Change], world: World) -> tuple[TaskState, str]:
    if task.skipped:
        return TaskState.SKIPPED, ""
    if task.cached:
        return TaskState.CACHED, ""
    if task.executor:
        return _progress(task.executor, pods, world)
    if task.driver and task.driver.phase not in ("Succeeded", "Omitted"):
        state, reason = _progress(task.driver, pods, world)
        return TaskState.PENDING if state is TaskState.RUNNING else state, f"its driver: {reason or state}"
    if step := task.own or task.driver:
        return TaskState.NOT_STARTED if step.phase in ("Omitted", "Skipped") else TaskState.PENDING, step.message
    return TaskState.NOT_STARTED, ""


def _progress(step: Step, pods: dict[str, Change], world: World) -> tuple[TaskState, str]:
    again = f"attempt {len(step.attempts)}" if len(step.attempts) > 1 else ""
    if step.phase == "Succeeded":
        return TaskState.EXECUTED, again
    if step.phase in ("Failed", "Error"):
        return TaskState.FAILED, ", ".join(filter(None, [step.message, again]))
    if step.phase in ("Omitted", "Skipped"):
        return TaskState.NOT_STARTED, step.message
    if pod := pods.get(step.last["name"]):
        return _of_pod(pod, world) or (TaskState.PENDING, step.message)
    if step.message.startswith("Unschedulable: "):
        return TaskState.UNSCHEDULABLE, step.message.removeprefix("Unschedulable: ")
    return TaskState.RUNNING if step.last.get("phase") == "Running" else TaskState.PENDING, step.message


def _of_pod(pod: Change, world: World) -> tuple[TaskState, str] | None:
    if PlainPod().suspended(pod.object):
        workloads = world.owned_by(pod.cluster, pod.uid, "Workload")
        return TaskState.WAITING, _refusal(workloads[-1].object if workloads else None, "QuotaReserved")
    if dig(condition(pod.object, "PodScheduled"), "reason") == "Unschedulable":
        return TaskState.UNSCHEDULABLE, _refusal(pod.object, "PodScheduled")
    return (TaskState.RUNNING, "") if main_state(pod.object).keys() & {"running", "terminated"} else None


def _refusal(obj: Obj | None, type_: str) -> str:
    found = condition(obj, type_)
    return str(found.get("message", "")) if found and found["status"] == "False" else ""
