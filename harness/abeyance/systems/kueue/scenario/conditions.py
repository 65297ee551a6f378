"""Conditions on what Kueue has decided. Each takes a job, and reads its Workload, or takes a Workload itself."""

from collections import Counter
from collections.abc import Callable, Mapping

from abeyance.history import Obj, World, condition, dig
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import matches, satisfies
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.invariants.model.placements import placements
from abeyance.systems.kueue.kinds import workload as workloads

#: What the scheduler says of a Workload that it will try again at once.
TRIED_AGAIN = ("Pending the preemption", "no longer fits after processing", "overlapping preemption targets")


def has_workload(subject: Handle, text: str = "", test: Callable[[Obj], object] = lambda _: True) -> Condition:
    """It has a Workload; with `test`, one that passes it. `text` says what such a Workload is like."""
    return _decided(subject, f"has a Workload {text}".strip(), test)


def reserved(subject: Handle) -> Condition:
    """Its Workload has quota reserved."""
    return _decided(subject, "has quota reserved", workloads.reserved)


def admitted(subject: Handle, *, flavor: Handle | None = None, pods: int | None = None) -> Condition:
    """It is admitted; optionally with this flavor among its own, or for this many pods."""

    def test(obj: Obj) -> bool:
        count = sum(workloads.pods_assigned(obj, each) for each in workloads.assignments(obj))
        return (
            workloads.admitted(obj) and pods in (None, count) and (not flavor or flavor.name in workloads.flavors(obj))
        )

    text = "is admitted" + (f" to {flavor}" if flavor else "") + (f" with {pods} pod(s)" if pods else "")
    return _decided(subject, text, test)


def placed(subject: Handle, pods: Mapping[str, int]) -> Condition:
    """Its topology assignment has just so many pods on each node, or in each domain of the topology's lowest level."""

    def test(obj: Obj) -> bool:
        found: Counter[str] = Counter()
        for each in placements(obj):
            found[each.domain.values[-1]] += each.pods
        return found == Counter(pods)

    return _decided(subject, "is placed as " + ", ".join(f"{name}={count}" for name, count in pods.items()), test)


def pending(subject: Handle, message: str = "") -> Condition:
    """It has no quota, Kueue is not about to try it again, and `message` is part of Kueue's reason."""

    def test(obj: Obj) -> bool:
        found = condition(obj, "QuotaReserved")
        why = dig(found, "message", default="")
        undecided = any(each in why for each in TRIED_AGAIN) or dig(found, "reason") == "PendingEvaluation"
        return matches(found, False, None) and message in why and not undecided

    return _decided(subject, "is left pending" + (f" ({message})" if message else ""), test)


def evicted(subject: Handle, reason: str | None = None) -> Condition:
    """Its Workload is evicted; optionally, for this reason."""
    return _marked(subject, "Evicted", reason)


def preempted(subject: Handle, reason: str | None = None) -> Condition:
    """Its Workload is preempted; optionally, for this reason."""
    return _marked(subject, "Preempted", reason)


def finished(subject: Handle, reason: str | None = None) -> Condition:
    """Its Workload is finished, which gives its quota back."""
    return _marked(subject, "Finished", reason)


def deactivated(subject: Handle) -> Condition:
    """Its Workload is not active."""
    return _decided(subject, "is deactivated", lambda obj: not workloads.active(obj))


def _marked(subject: Handle, type_: str, reason: str | None) -> Condition:
    text = f"is {type_.lower()}" + (f" ({reason})" if reason else "")
    return _decided(subject, text, lambda obj: matches(condition(obj, type_), True, reason))


def _decided(subject: Handle, text: str, test: Callable[[Obj], object]) -> Condition:
    if subject.kind == "Workload":
        return satisfies(subject, text, test)

    def holds(world: World) -> bool:
        return any(test(each.object) for each in workloads.workloads_of(subject.first, world))

    return Condition(f"{subject} {text}", (subject,), frozenset(["Workload"]), holds)
