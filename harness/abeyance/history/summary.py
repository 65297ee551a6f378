"""A change in a few words, for a failure's evidence."""

import json

from abeyance.history.objects import Obj, dig
from abeyance.history.records import Change

_FIELDS = (
    ("spec", "suspend"),
    ("spec", "active"),
    ("spec", "stopPolicy"),
    ("spec", "nodeName"),
    ("status", "phase"),
    ("status", "state"),
    ("status", "clusterName"),
    ("status", "pendingWorkloads"),
    ("status", "admittedWorkloads"),
)
#: Every object of its kind has these, so only a change of one is news.
_SETTINGS = {
    "priority": ("spec", "priority"),
    "value": ("value",),
    "priority-class": ("metadata", "labels", "kueue.x-k8s.io/priority-class"),
    "cohortName": ("spec", "cohortName"),
    "parentName": ("spec", "parentName"),
}
_QUOTAS = ("nominalQuota", "borrowingLimit", "lendingLimit")
_POD_NOISE = {"Initialized", "ContainersReady", "PodReadyToStartContainers"}


def describe(change: Change, before: Change | None = None) -> str:
    """What `change` did to the fields that matter for queueing; empty if it touched none of them."""
    if change.op == "deleted":
        return "deleted"
    known = _facts(before.object) if before else []
    news = [fact for fact in _facts(change.object) if fact not in known]
    news += _edits(before.object, change.object) if before else ()
    return ", ".join(news if change.op == "changed" else [change.op, *news])


def _edits(before: Obj, after: Obj) -> list[str]:
    old, new = _settings(before), _settings(after)
    changed = (name for name in old | new if old.get(name) != new.get(name))
    edits = [f"{name}={new.get(name, 'none')} (was {old.get(name, 'none')})" for name in changed]
    return edits + [f"gate {name} removed" for name in _gates(before) if name not in _gates(after)]


def _settings(obj: Obj) -> dict[str, str]:
    found = {name: dig(obj, *path) for name, path in _SETTINGS.items()}
    for group in dig(obj, "spec", "resourceGroups", default=()):
        for flavor in group["flavors"]:
            for each in flavor["resources"]:
                found |= {f"{flavor['name']} {each['name']} {quota}": each.get(quota) for quota in _QUOTAS}
    return {name: str(value) for name, value in found.items() if value not in (None, "")}


def _gates(obj: Obj) -> list[str]:
    return [each["name"] for each in dig(obj, "spec", "schedulingGates", default=())]


def _facts(obj: Obj) -> list[str]:
    facts = []
    for path in _FIELDS:
        if (value := dig(obj, *path)) is not None:
            facts.append(f"{path[-1]}={value if isinstance(value, str) else json.dumps(value)}")
    for each in dig(obj, "status", "conditions", default=()):
        if each["type"] not in _POD_NOISE:
            why = (each.get("message") if each["status"] == "False" else None) or each.get("reason")
            facts.append(f"{each['type']}={each['status']}" + (f" ({why})" if why and why != each["type"] else ""))
    facts += [f"check {each['name']} {each['state']}" for each in dig(obj, "status", "admissionChecks", default=())]
    if dig(obj, "spec", "schedulingGates"):
        facts.append("gated")
    if dig(obj, "metadata", "deletionTimestamp"):
        facts.append("terminating")
    return facts
