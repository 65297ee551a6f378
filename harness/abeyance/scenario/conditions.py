"""Conditions on any object, on jobs and on their pods."""

from collections.abc import Callable, Collection

from abeyance.history import Obj, World, condition, dig, is_true
from abeyance.judge.job_kind import Result
from abeyance.scenario.condition import Condition
from abeyance.scenario.handle import Handle

_PODS = frozenset(["Pod"])


def satisfies(subject: Handle, text: str, test: Callable[[Obj], object]) -> Condition:
    """The object exists and `test` is true of it. `text` completes a sentence about it: "has two flavors"."""

    def holds(world: World) -> bool:
        return (obj := subject.within(world)) is not None and bool(test(obj))

    return Condition(f"{subject} {text}", (subject,), frozenset([subject.kind]), holds)


def gone(subject: Handle) -> Condition:
    """The object no longer exists."""
    return Condition(
        f"{subject} is gone", (subject,), frozenset([subject.kind]), lambda world: not subject.within(world)
    )


def has_status(subject: Handle, **fields: object) -> Condition:
    """These fields of its status have these values. An absent field equals 0, since the API leaves zeros out."""
    text = "has " + ", ".join(f"{key}={value}" for key, value in fields.items())
    return satisfies(
        subject, text, lambda obj: all(dig(obj, "status", key, default=0) == fields[key] for key in fields)
    )


def has_condition(subject: Handle, type_: str, status: bool = True, *, reason: str | None = None) -> Condition:
    """It has this status condition, and one that was set with its present spec in view."""

    def test(obj: Obj) -> bool:
        found, generation = condition(obj, type_), obj["metadata"].get("generation")
        return matches(found, status, reason) and dig(found, "observedGeneration", default=generation) == generation

    return satisfies(subject, f"has {type_}={status}" + (f" ({reason})" if reason else ""), test)


def matches(found: Obj | None, status: bool, reason: str | None) -> bool:
    return found is not None and found["status"] == str(status) and reason in (None, found.get("reason"))


def suspended(job: Handle) -> Condition:
    """Its spec says so; for a plain pod, Kueue's gate is on it."""
    return satisfies(job, "is suspended", job.job_kind.suspended)


def started(job: Handle) -> Condition:
    """Its status says that it has begun; for an evaluation, that it is Scheduled or Running."""
    return satisfies(job, "reports that it has started", job.job_kind.started)


def succeeded(job: Handle) -> Condition:
    """Its status says that it has succeeded."""
    return _ended(job, "succeeded")


def failed(job: Handle) -> Condition:
    """Its status says that it has failed."""
    return _ended(job, "failed")


def has_pod(job: Handle, text: str = "", test: Callable[[Obj], object] = lambda _: True) -> Condition:
    """It has a pod in any phase; with `test`, one that passes it. `text` says what such a pod is like."""

    def holds(world: World) -> bool:
        return any(test(pod.object) for pod in job.job_kind.pods(job.first, world))

    return Condition(f"{job} has a pod {text}".strip(), (job,), _PODS, holds)


def running(job: Handle, pods: int | None = None, *, on: Collection[str] | None = None) -> Condition:
    """Exactly this many of its pods are running and not being deleted; by default, at least one.

    With `on`, only the pods on nodes of those names count.
    """

    def holds(world: World) -> bool:
        count = sum(on is None or dig(pod.object, "spec", "nodeName") in on for pod in job.running_pods(world))
        return count > 0 if pods is None else count == pods

    text = ("" if pods is None else f" {pods} pod(s)") + ("" if on is None else f" on {', '.join(on)}")
    return Condition(f"{job} is running{text}", (job,), _PODS, holds)


def ready(job: Handle) -> Condition:
    """One of its pods is ready."""
    return has_pod(job, "that is ready", lambda pod: is_true(pod, "Ready"))


def unschedulable(job: Handle, message: str = "") -> Condition:
    """The scheduler has found no node for one of its pods, and `message` is part of why."""

    def test(pod: Obj) -> bool:
        found = condition(pod, "PodScheduled")
        return matches(found, False, "Unschedulable") and message in dig(found, "message", default="")

    return has_pod(job, "that fits no node" + (f" ({message})" if message else ""), test)


def _ended(job: Handle, result: Result) -> Condition:
    return satisfies(job, f"has {result}", lambda obj: job.job_kind.result(obj) == result)
