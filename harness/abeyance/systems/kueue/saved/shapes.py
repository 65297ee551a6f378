"""The shape of each field that is read from a saved object. Other fields may be anything.

A dict is a mapping: a key that ends in "!" is required, and "*" stands for any key. A list holds its items' shape.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from abeyance.judge.quantity import parse_quantity

GROUP = "kueue.x-k8s.io"

_QUANTITY, _TIME = "a quantity, such as 500m or 8Gi", "a time, such as 2030-01-31T12:00:00Z"
_WORDS = {str: "text; put it in quotes", int: "a whole number", bool: "true or false"}

_LABELS, _AMOUNTS = {"*": str}, {"*": _QUANTITY}
_RULES = [{"key!": str, "operator!": str, "values": [str]}]
_SELECTOR = {"matchLabels": _LABELS, "matchExpressions": _RULES}
_TAINTS = [{"key!": str, "effect!": str, "value": str}]
_TOLERATIONS = [{"key": str, "operator": str, "effect": str, "value": str}]
_RESOURCES = {"resources": {"requests": _AMOUNTS, "limits": _AMOUNTS}}
_TERMS = {"nodeSelectorTerms": [{"matchExpressions": _RULES, "matchFields": _RULES}]}
_POD = _RESOURCES | {
    "containers": [_RESOURCES],
    "initContainers": [_RESOURCES],
    "overhead": _AMOUNTS,
    "nodeName": str,
    "nodeSelector": _LABELS,
    "tolerations": _TOLERATIONS,
    "schedulingGates": [{"name!": str}],
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": _TERMS}},
}
_QUOTA = {"name!": str, "nominalQuota!": _QUANTITY, "borrowingLimit": _QUANTITY, "lendingLimit": _QUANTITY}
_GROUPS = [{"coveredResources": [str], "flavors!": [{"name!": str, "resources!": [_QUOTA]}]}]
_CONDITIONS = [{"type!": str, "status!": str, "reason": str, "message": str, "lastTransitionTime": _TIME}]
_METADATA = {
    "name!": str,
    "namespace": str,
    "uid": str,
    "labels": _LABELS,
    "annotations": {},
    "creationTimestamp": _TIME,
    "deletionTimestamp": _TIME,
    "ownerReferences": [{"kind!": str, "name!": str, "uid!": str}],
    "managedFields": [{"time": _TIME}],
}
_NAME_OPTIONAL = {key.removesuffix("!"): shape for key, shape in _METADATA.items()}


def _kind(spec: dict[str, Any], status: dict[str, Any] | None = None, *, named: bool = True) -> dict[str, Any]:
    needed = "spec!" if any(key.endswith("!") for key in spec) else "spec"
    metadata = _METADATA if named else _NAME_OPTIONAL
    return {"metadata!": metadata, needed: spec, "status": {"conditions": _CONDITIONS, **(status or {})}}


_ASSIGNMENT = {
    "name!": str,
    "count": int,
    "flavors": _LABELS,
    "resourceUsage": _AMOUNTS,
    "topologyAssignment": {"levels!": [str], "domains": [{"values!": [str], "count!": int}]},
}
_LIMITS = {"type!": str, **dict.fromkeys(("min", "max", "default", "defaultRequest"), _AMOUNTS)}

#: By kind. The empty name is for every other kind.
SHAPES: dict[str, dict[str, Any]] = {
    "": {"metadata": {"name": str, "namespace": str, "uid": str, "labels": {}, "annotations": {}}},
    "ClusterQueue": _kind(
        {
            "cohort": str,
            "cohortName": str,
            "namespaceSelector": _SELECTOR,
            "resourceGroups": _GROUPS,
            "preemption": {"borrowWithinCohort": {"maxPriorityThreshold": int}},
            "flavorFungibility": _LABELS,
            "admissionChecks": [str],
            "admissionChecksStrategy": {"admissionChecks": [{"name!": str, "onFlavors": [str]}]},
        },
        {
            "reservingWorkloads": int,
            "pendingWorkloads": int,
            "flavorsReservation": [{"name!": str, "resources": [{"name!": str, "total": _QUANTITY}]}],
        },
    ),
    "Cohort": _kind({"parentName": str, "resourceGroups": _GROUPS}),
    "LocalQueue": _kind({"clusterQueue": str}),
    "ResourceFlavor": _kind(
        {"nodeLabels": _LABELS, "nodeTaints": _TAINTS, "tolerations": _TOLERATIONS, "topologyName": str}
    ),
    "Topology": _kind({"levels!": [{"nodeLabel!": str}]}),
    "AdmissionCheck": _kind({"controllerName": str, "parameters": {"apiGroup": str, "kind!": str, "name!": str}}),
    "MultiKueueConfig": _kind({"clusters": [str]}),
    "Workload": _kind(
        {
            "queueName": str,
            "priority": int,
            "active": bool,
            "podSets!": [
                {"name": str, "count": int, "minCount": int, "template": {"spec": _POD}, "topologyRequest": {}}
            ],
        },
        {
            "admission": {"clusterQueue!": str, "podSetAssignments": [_ASSIGNMENT]},
            "admissionChecks": [{"name!": str, "state!": str}],
            "reclaimablePods": [{"name!": str, "count!": int}],
            "requeueState": {"requeueAt": _TIME},
        },
        named=False,
    ),
    "Namespace": _kind({}),
    "Node": _kind({"taints": _TAINTS}, {"allocatable": _AMOUNTS}),
    "Pod": _kind(_POD, {"phase": str, "containerStatuses": [{}], "initContainerStatuses": [{}]}, named=False),
    "Job": _kind({"suspend": bool, "parallelism": int, "completions": int}, {"active": int, "ready": int}, named=False),
    "LimitRange": _kind({"limits": [_LIMITS]}),
    "Lease": _kind({"renewTime": _TIME}),
}
CONFIGURATION = {
    "featureGates": {"*": bool},
    "waitForPodsReady": {},
    "fairSharing": {},
    "managedJobsNamespaceSelector": _SELECTOR,
    "integrations": {"frameworks": [str], "externalFrameworks": [str]},
    "resources": {"excludeResourcePrefixes": [str], "transformations": [{"input!": str, "outputs": _AMOUNTS}]},
}


def misshapen(value: Any, shape: Any, field: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each field that is wrong, with a clause that says how. It quotes no value, which might be a credential."""
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            yield field, "must be a mapping"
            return
        for key, inner in dict.fromkeys(value, shape["*"]).items() if "*" in shape else shape.items():
            name = key if "*" in shape else key.removesuffix("!")
            if value.get(name) is not None or "*" in shape:
                yield from misshapen(value[name], inner, (*field, name))
            elif name != key:
                yield (*field, name), "is missing"
    elif isinstance(shape, list):
        if not isinstance(value, list):
            yield field, "must be a list"
            return
        for index, each in enumerate(value):
            yield from misshapen(each, shape[0], (*field, index))
    elif not _is(value, shape):
        yield field, f"must be {_WORDS.get(shape, shape)}"


def _is(value: Any, shape: Any) -> bool:
    try:
        if shape == _QUANTITY:
            return parse_quantity(value) is not None
        return datetime.fromisoformat(value).tzinfo is not None if shape == _TIME else type(value) is shape
    except (ValueError, TypeError):
        return False
