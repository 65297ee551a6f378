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
_POD_NOISE = {"Initialized", "ContainersReady", "PodReadyToStartContainers"}


def describe(change: Change, before: Change | None = None) -> str:
    """What `change` did to the fields that matter for queueing; empty if it touched none of them."""
    if change.op == "deleted":
        return "deleted"
    known = _facts(before.object) if before else []
    news = [fact for fact in _facts(change.object) if fact not in known]
    return ", ".join(news if change.op == "changed" else [change.op, *news])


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
