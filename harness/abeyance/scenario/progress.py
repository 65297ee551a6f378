"""Telling a subject that is slow from one that has stalled, or that goes round in circles.

Progress is a milestone that the subject has never reached before. Milestones are finite: they hold no time, message,
attempt or name of a pod, so a controller that rewrites a status or replaces a pod for ever soon runs out of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from abeyance.environments.system import systems
from abeyance.history import Change, Obj, dig, owner_uids
from abeyance.judge.job_kind import job_kind, job_kinds
from abeyance.scenario.condition import Tracked

#: Any other reason, such as an image that cannot be pulled, may be the fault of whoever wrote the pod.
_UNDER_WAY = (None, "ContainerCreating", "PodInitializing")
_FIELDS = (
    ("spec", "suspend"),
    ("status", "phase"),
    ("status", "state"),
    ("status", "pendingWorkloads"),
    ("status", "admittedWorkloads"),
)


def stalls_at(begun: float, within: float, advanced: float) -> float:
    """A wait has stalled once its time is up and its subject has stood still for half of that time.

    So a wait whose subject advanced lately goes on a little, only to learn whether it is still advancing.
    """
    return max(begun + within, advanced + within / 2)


def last_advance(subjects: Sequence[Tracked], changes: Sequence[Change]) -> tuple[float, str]:
    """When the subjects, their copies on other clusters or their dependents last reached a milestone, and which."""
    family, wanted = _family(subjects, changes), sum(map(_pods_wanted, subjects))
    own = {each.uid for each in subjects}
    reached: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    last = 0.0, ""
    for change in (each for each in changes if each.uid in family):
        role = change.subject if change.uid in own else change.kind
        # As many pods count as were asked for. Any more are replacements.
        room = wanted if role == "Pod" else len(own)
        for milestone in ["gone"] if change.op == "deleted" else _milestones(change.object):
            holders = reached[change.cluster, role, milestone]
            if change.uid not in holders and len(holders) < room:
                holders.add(change.uid)
                last = max(last, (change.t, f"{change.subject}: {milestone}"))
    return last


def still_starting(pods: Iterable[Change]) -> Change | None:
    """A pod that has a node, which has neither started it nor complained of it. That is no fault of an operator."""
    for pod in pods:
        status = pod.object.get("status", {})
        containers = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
        placed = dig(pod.object, "spec", "nodeName") and not dig(pod.object, "metadata", "deletionTimestamp")
        calm = all(dig(each, "state", "waiting", "reason") in _UNDER_WAY for each in containers)
        if placed and calm and status.get("phase") == "Pending":
            return pod
    return None


def _family(subjects: Sequence[Tracked], changes: Sequence[Change]) -> set[str]:
    uids = {uid for each in subjects for uid in (each.uid, *owner_uids(each.first.object))}
    names = {(each.kind, each.namespace, each.name) for each in subjects}
    size = 0
    while size < len(uids):  # A dependent can arrive before its owner.
        size = len(uids)
        for change in changes:
            name = change.kind, change.namespace, change.name
            if change.uid in uids or name in names or uids.intersection(owner_uids(change.object)):
                uids.add(change.uid)
                names.add(name)
    return uids


def _pods_wanted(subject: Tracked) -> int:
    pod_sets = job_kind(subject.kind).pod_sets(subject.first.object) if subject.kind in job_kinds() else None
    return sum(each.size for each in pod_sets.values()) if pod_sets else 1


def _milestones(obj: Obj) -> Iterator[str]:
    yield "terminating" if dig(obj, "metadata", "deletionTimestamp") else "created"
    yield from (f"{path[-1]}={value}" for path in _FIELDS if (value := dig(obj, *path)) is not None)
    yield from (f"{each['type']}={each['status']}" for each in dig(obj, "status", "conditions", default=()))
    yield from (f"check {each['name']} {each['state']}" for each in dig(obj, "status", "admissionChecks", default=()))
    yield from (milestone for system in systems() for milestone in system.milestones(obj))
