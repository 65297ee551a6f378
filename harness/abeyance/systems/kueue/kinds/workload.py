"""Reading Kueue's Workloads (v1beta2)."""

import re
from fractions import Fraction

from abeyance.history import Change, Obj, World, condition, dig, is_true
from abeyance.judge.quantity import parse_quantity


def workloads_of(job: Change, world: World) -> list[Change]:
    """The live Workloads that name `job` among their owners."""
    return world.owned_by(job.cluster, job.uid, "Workload")


def reserved(workload: Obj | None) -> bool:
    return is_true(workload, "QuotaReserved")


def admitted(workload: Obj | None) -> bool:
    return is_true(workload, "Admitted")


def evicted(workload: Obj | None) -> bool:
    return is_true(workload, "Evicted")


def preemptor_uid(workload: Obj) -> str | None:
    """The UID of the Workload that preempted it, which only a message holds. None if that cannot be read."""
    match = re.search(r"\(UID: ([\w-]+)", dig(condition(workload, "Preempted"), "message", default=""))
    return match[1] if match else None


def finished(workload: Obj | None) -> bool:
    return is_true(workload, "Finished")


def active(workload: Obj) -> bool:
    return bool(dig(workload, "spec", "active", default=True))


def mirrors_variant(workload: Obj) -> bool:
    """Under concurrent admission a parent only repeats the admission of a variant, which is what holds the quota."""
    return bool(dig(workload, "metadata", "labels", "kueue.x-k8s.io/concurrent-admission-parent") == "true")


def priority(workload: Obj) -> int:
    return int(dig(workload, "spec", "priority", default=0))


def reserving_queue(workload: Obj | None) -> str:
    """The ClusterQueue that its admission names, or the empty string."""
    return str(dig(workload, "status", "admission", "clusterQueue", default=""))


def assignments(workload: Obj) -> list[Obj]:
    """What its admission gives to each pod set."""
    return list(dig(workload, "status", "admission", "podSetAssignments", default=()))


def flavors(workload: Obj) -> set[str]:
    return {flavor for each in assignments(workload) for flavor in dig(each, "flavors", default={}).values()}


def pod_set(workload: Obj, name: str) -> Obj:
    """The pod set of that name, or an empty one."""
    return next((each for each in dig(workload, "spec", "podSets", default=()) if each["name"] == name), {})


def pod_spec(workload: Obj, name: str) -> Obj:
    """That of the pods of a pod set, or an empty one."""
    return dict(dig(pod_set(workload, name), "template", "spec", default={}))


def pods_needed(workload: Obj, name: str) -> int:
    """The size of a pod set, less the pods that the job has given back."""
    reclaimable = dig(workload, "status", "reclaimablePods", default=())
    returned = sum(each["count"] for each in reclaimable if each["name"] == name)
    return max(0, int(pod_set(workload, name).get("count", 1) - returned))


def pods_assigned(workload: Obj, assignment: Obj) -> int:
    """How many pods the quota was reserved for."""
    return int(dig(assignment, "count", default=pod_set(workload, assignment["name"]).get("count", 1)))


def pods_held(workload: Obj, assignment: Obj) -> int:
    """How many pods it still holds quota for."""
    return min(pods_assigned(workload, assignment), pods_needed(workload, assignment["name"]))


def usage(workload: Obj) -> dict[tuple[str, str], Fraction]:
    """The quota that its admission holds, by flavor and resource. A negative amount gives nobody more."""
    total: dict[tuple[str, str], Fraction] = {}
    for each in assignments(workload):
        share = Fraction(pods_held(workload, each), pods_assigned(workload, each) or 1)
        for resource, flavor in dig(each, "flavors", default={}).items():
            if (amount := share * parse_quantity(dig(each, "resourceUsage", resource, default=0))) > 0:
                total[flavor, resource] = total.get((flavor, resource), 0) + amount
    return total
