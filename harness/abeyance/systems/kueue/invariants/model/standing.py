"""Whether a Workload is in line at all, and where. These raise Undecided."""

import math
from typing import NamedTuple

from abeyance.history import Change, condition, dig, is_true
from abeyance.systems.kueue.invariants.jobs import NAME_LABEL, terminating
from abeyance.systems.kueue.invariants.model.answer import Answer, Undecided, cannot
from abeyance.systems.kueue.invariants.model.known import check_fields
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of, satisfies
from abeyance.systems.kueue.invariants.model.state import State, epoch
from abeyance.systems.kueue.invariants.order import boosted, queued_at
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import stop_policy

_MULTIKUEUE = "kueue.x-k8s.io/multikueue"
#: Evictions after which a Workload returns to its queue as soon as their cause has gone.
_PASSING = ("Deactivated", "ClusterQueueStopped", "LocalQueueStopped", "PodsReadyTimeout", "AdmissionCheck")


def out_of_line(state: State, wl: Change) -> Answer | None:
    """Why a pending Workload does not contend for quota, if it does not."""
    obj, name = wl.object, dig(wl.object, "spec", "queueName", default="")
    if not workload.active(obj):
        return cannot("it is deactivated")
    if not (local := state.get("LocalQueue", name, wl.namespace)):
        return cannot(f"LocalQueue {wl.namespace}/{name} does not exist" if name else "it names no LocalQueue")
    if stop_policy(local):
        return cannot(f"LocalQueue {wl.namespace}/{name} is stopped")
    if not (queue := state.get("ClusterQueue", target := state.destination(wl))):
        return cannot(f"LocalQueue {wl.namespace}/{name} names ClusterQueue {target}, which does not exist")
    if reason := inactive(state, queue):
        return cannot(f"{queue.subject} {reason}")
    if not _selects(state, queue, wl.namespace):
        return cannot(f"{queue.subject} does not select the namespace {wl.namespace}")
    if terminating(wl) or terminating(local):
        raise Undecided("it or its LocalQueue is being deleted")
    check_fields(wl)
    check_fields(local)
    return _held_back(state, wl)


def inactive(state: State, queue: Change) -> str:
    """Why a ClusterQueue admits nothing, or the empty string. Its own status is not asked: that may be the fault."""
    return state.lasting(("inactive", queue.name), lambda: _inactive(state, queue))


def flavor_names(queue: Change) -> list[str]:
    groups = dig(queue.object, "spec", "resourceGroups", default=())
    return [flavor["name"] for group in groups for flavor in group["flavors"]]


def check_controllers(state: State, queue: Change) -> list[str]:
    """The controllers of the queue's admission checks."""
    checks = (state.get("AdmissionCheck", name) for name in _check_names(queue))
    return [dig(each.object, "spec", "controllerName", default="") for each in checks if each]


def strict(queue: Change | None) -> bool:
    return bool(dig(queue and queue.object, "spec", "queueingStrategy") == "StrictFIFO")


def by_usage(queue: Change) -> bool:
    """Whether admission fair sharing orders the queue."""
    return bool(dig(queue.object, "spec", "admissionScope", "admissionMode") == "UsageBasedAdmissionFairSharing")


class Front(NamedTuple):
    """The Workloads that may be first in a queue, by UID, and one that is surely ahead of all the rest."""

    members: dict[str, Change]
    first: Change | None


def front(state: State, queue: Change) -> Front:
    """Timestamps tie within a second, and an eviction may or may not send a Workload to the back."""
    return state.memo(("front", queue.name), lambda: _front(state, queue))


def _front(state: State, queue: Change) -> Front:
    line, sure = [], []
    for wl in state.pending(queue.name):
        state.work += 1
        try:
            if out_of_line(state, wl):
                continue
            sure.append(wl)
        except Undecided:
            pass
        line.append(wl)
    first = None if by_usage(queue) else min(sure, key=_latest_rank, default=None)
    return Front({wl.uid: wl for wl in line if not first or _earliest_rank(wl) <= _latest_rank(first)}, first)


def _earliest_rank(wl: Change) -> tuple[float, str]:
    return -math.inf if boosted(wl) else -workload.priority(wl.object), wl.object["metadata"]["creationTimestamp"]


def _latest_rank(wl: Change) -> tuple[float, str]:
    return -workload.priority(wl.object), queued_at(wl)


def _check_names(queue: Change) -> list[str]:
    rules = dig(queue.object, "spec", "admissionChecksStrategy", "admissionChecks", default=())
    return [each["name"] for each in rules]


def _inactive(state: State, queue: Change) -> str:
    if stop_policy(queue):
        return "is stopped"
    if terminating(queue):
        return "is being deleted"
    if len(set(path := state.cohorts_above(queue.name))) < len(path):
        return f"is under the cohort {path[-1]}, which is its own ancestor"
    needs = [queue]
    for name in flavor_names(queue):
        if not (flavor := state.get("ResourceFlavor", name)):
            return f"names ResourceFlavor {name}, which does not exist"
        needs.append(flavor)
        if name := dig(flavor.object, "spec", "topologyName"):
            if not state.recorded("Topology"):
                raise Undecided("Topologies are not recorded")
            if not (topology := state.get("Topology", name)):
                return f"needs Topology {name}, which does not exist"
            needs.append(topology)
    for name in _check_names(queue):
        if not (check := state.get("AdmissionCheck", name)) or not is_true(check.object, "Active"):
            return f"names AdmissionCheck {name}, which {'is not active' if check else 'does not exist'}"
    if _MULTIKUEUE in check_controllers(state, queue) and not is_true(queue.object, "Active"):
        raise Undecided("Kueue may refuse the queue's MultiKueue check")
    for each in needs:
        check_fields(each)
        if terminating(each):
            raise Undecided(f"its {each.kind} is being deleted")
    return ""


def _selects(state: State, queue: Change, name: str) -> bool:
    if (selector := dig(queue.object, "spec", "namespaceSelector")) is None:
        return False
    rules, namespace = rules_of(selector), state.get("Namespace", name)
    if not namespace and any(rule["key"] != NAME_LABEL for rule in rules):
        raise Undecided("its namespace's labels are not recorded")
    labels = {**(labels_of(namespace.object) if namespace else {}), NAME_LABEL: name}
    return all(satisfies(labels, rule) for rule in rules)


def _held_back(state: State, wl: Change) -> Answer | None:
    obj = wl.object
    if dig(condition(obj, "QuotaReserved"), "reason") == "OnHold":
        return cannot("its job has put it on hold")
    if when := dig(obj, "status", "requeueState", "requeueAt"):
        if state.now is None:
            raise Undecided("it backs off, and the cluster's time is not known")
        if state.now < epoch(when):
            return cannot(f"it backs off until {when}", until=epoch(when))
    for check in dig(obj, "status", "admissionChecks", default=()):
        if check["state"] == "Rejected":
            return cannot(f"the admission check {check['name']} has rejected it")
        if check["state"] == "Retry":
            raise Undecided("an admission check has yet to be reset")
    requeued = condition(obj, "Requeued")
    if requeued and requeued["status"] == "False" and requeued.get("reason") not in _PASSING:
        raise Undecided(f"the model lacks requeueing after {requeued.get('reason')}")
    return None
