"""Kueue's objects in the version that the model reads, with the defaults that it relies on."""

from collections.abc import Callable

from abeyance.history import Obj, dig
from abeyance.systems.kueue.saved.shapes import GROUP

VERSIONS = ("v1beta2", "v1beta1")

_STOP = {"Borrow": "MayStopSearch", "Preempt": "MayStopSearch"}


def current(obj: Obj) -> Obj:
    """It leaves `obj` as it is."""
    group, _, version = str(obj["apiVersion"]).rpartition("/")
    if group != GROUP:
        return obj
    if version == "v1beta1":
        obj = _FROM_V1BETA1.get(obj["kind"], dict)(obj) | {"apiVersion": f"{group}/v1beta2"}
    if obj["kind"] == "Workload":
        pod_sets = [each | {"name": each.get("name") or "main"} for each in obj["spec"]["podSets"]]
        obj = obj | {"spec": obj["spec"] | {"podSets": pod_sets}}
    return obj


def _cluster_queue(obj: Obj) -> Obj:
    spec = dict(obj.get("spec") or {})
    if cohort := spec.pop("cohort", None):
        spec["cohortName"] = cohort
    if checks := spec.pop("admissionChecks", None):
        spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": each} for each in checks]}
    if rules := spec.get("flavorFungibility"):
        spec["flavorFungibility"] = {key: _STOP.get(value, value) for key, value in rules.items()}
    return obj | {"spec": spec}


def _workload(obj: Obj) -> Obj:
    spec, status = dict(obj["spec"]), dict(obj.get("status") or {})
    name, source = spec.pop("priorityClassName", None), spec.pop("priorityClassSource", None)
    if name:
        own = str(source).startswith(GROUP)
        group, kind = (GROUP, "WorkloadPriorityClass") if own else ("scheduling.k8s.io", "PriorityClass")
        spec["priorityClassRef"] = {"group": group, "kind": kind, "name": name}
    if assignments := dig(status, "admission", "podSetAssignments"):
        status["admission"] = status["admission"] | {"podSetAssignments": list(map(_assignment, assignments))}
    return obj | {"spec": spec, "status": status}


def _assignment(assignment: Obj) -> Obj:
    if not (topology := assignment.get("topologyAssignment")):
        return assignment
    slices = [
        {
            "domainCount": 1,
            "podCounts": {"universal": each["count"]},
            "valuesPerLevel": [{"universal": value} for value in each["values"]],
        }
        for each in topology.get("domains") or ()
    ]
    return assignment | {"topologyAssignment": {"levels": topology["levels"], "slices": slices}}


_FROM_V1BETA1: dict[str, Callable[[Obj], Obj]] = {"ClusterQueue": _cluster_queue, "Workload": _workload}
