"""What the messages of KueueViz's backend say. An empty list may come as null."""

from collections.abc import Iterable
from typing import Any

from abeyance.history import Obj, dig, is_true
from abeyance.judge.quantity import parse_quantity
from abeyance.systems.kueue.kinds import workload as workloads_
from abeyance.systems.views.invariants.facts import PRESENT, Reading, Subject, names, pool
from abeyance.systems.views.invariants.truth import limit, node_labels, quotas, state

_LOAD = {
    "pending": "pendingWorkloads",
    "admitted": "admittedWorkloads",
    "reserving": "reservingWorkloads",
    "usage": "flavorsUsage",
    "reservation": "flavorsReservation",
}
_LIMITS = {"borrowing limit": "borrowingLimit", "lending limit": "lendingLimit"}
_CLUSTER_QUEUE = {**_LOAD, **_LIMITS, "cohort": "cohort", "quota": "nominalQuota", "borrowed": "borrowed"}
_LOCAL_QUEUE = {**_LOAD, "cluster queue": "clusterQueue"}
_WORKLOAD = {
    "state": "conditions",
    "preempted": "preemption",
    "local queue": "queueName",
    "priority": "priority",
    "admitted by": "admission",
}
_COHORT = {"parent": "parentName", "cluster queues": "clusterQueues"}


def cluster_queues(message: Any) -> Reading:
    reading = Reading({"ClusterQueue": {**_CLUSTER_QUEUE, "flavors": "flavors"}})
    for each in message or ():
        subject = _cluster_queue(reading, each["name"], {**each, "cohortName": each["cohort"]}, each)
        reading.say(subject, "flavors", names(each["flavors"] or ()))
    return reading


def cluster_queue(subject: Subject, message: Obj) -> Reading:
    reading = Reading({"ClusterQueue": {**_CLUSTER_QUEUE, "local queues": "queues"}}, [subject])
    _cluster_queue(reading, message["metadata"]["name"], message["spec"], message["status"])
    feeders = message["queues"] or ()
    reading.say(subject, "local queues", names(f"{each['namespace']}/{each['name']}" for each in feeders))
    for each in feeders:
        for field in ("usage", "reservation"):
            _amounts(reading, Subject("LocalQueue", each["name"], each["namespace"]), field, each[field])
    return reading


def local_queues(message: Any) -> Reading:
    reading = Reading({"LocalQueue": _LOCAL_QUEUE})
    for each in message or ():
        subject = Subject("LocalQueue", each["name"], each["namespace"])
        reading.say(subject, "cluster queue", each["spec"]["clusterQueue"])
        _load(reading, subject, each["status"])
    return reading


def local_queue(subject: Subject, message: Obj) -> Reading:
    return Reading({"LocalQueue": _LOCAL_QUEUE}, [subject], said=local_queues([message | message["metadata"]]).said)


def local_queue_workloads(subject: Subject, message: Any) -> Reading:
    return _list_of(subject, message or ())


def namespace_workloads(subject: Subject, message: Obj) -> Reading:
    return _list_of(subject, message["workloads"]["items"] or ())


def workloads(message: Obj) -> Reading:
    return _workloads(message["workloads"]["items"] or ())


def workload(subject: Subject, message: Obj) -> Reading:
    return Reading({"Workload": _WORKLOAD}, [subject], said=_workloads([message]).said)


def dashboard(message: Obj) -> Reading:
    parts = [resource_flavors(message["flavors"]), cluster_queues(message["clusterQueues"])]
    parts += [local_queues(message["queues"]), workloads(message)]
    fields = {kind: named for part in parts for kind, named in part.fields.items()}
    said = {fact: value for part in parts for fact, value in part.said.items()}
    reading = Reading(fields | {"Workload": {**_WORKLOAD, "pods": "pods"}}, said=said)
    for each in message["workloads"]["items"] or ():
        reading.say(_subject(each), "pods", names(pod["name"] for pod in each.get("pods", ())))
    return reading


def cohorts(message: Any) -> Reading:
    reading = Reading({"Cohort": _COHORT})
    for each in message or ():
        subject = Subject("Cohort", each["name"])
        reading.say(subject, "parent", each.get("parentName", ""))
        reading.say(subject, "cluster queues", names(queue["name"] for queue in each["clusterQueues"]))
    return reading


def cohort(subject: Subject, message: Obj) -> Reading:
    members = message["clusterQueues"]
    said = cohorts([{**message["spec"], "name": message["cohort"], "clusterQueues": members}]).said
    reading = Reading({"Cohort": _COHORT, "ClusterQueue": _CLUSTER_QUEUE}, said=said)
    reading.about = [
        subject,
        *(_cluster_queue(reading, each["name"], each["spec"], each["status"]) for each in members),
    ]
    return reading


def resource_flavors(message: Any) -> Reading:
    reading = Reading({"ResourceFlavor": {"node labels": "nodeLabels"}})
    for each in message or ():
        reading.say(Subject("ResourceFlavor", each["name"]), "node labels", node_labels(each["details"]))
    return reading


def resource_flavor(subject: Subject, message: Obj) -> Reading:
    reading = Reading({"ResourceFlavor": {"cluster queues": "queues"}}, [subject])
    reading.say(subject, "cluster queues", names(each["queueName"] for each in message["queues"]))
    for queue in message["queues"]:
        for each in queue["quota"]:
            amount, of = parse_quantity(each["nominalQuota"]), pool(message["name"], each["resource"])
            reading.say(Subject("ClusterQueue", queue["queueName"]), "quota", amount, of)
    return reading


def namespaces(message: Obj) -> Reading:
    reading = Reading({"Namespace": {"exists": "having a LocalQueue"}})
    for name in message["namespaces"]:
        reading.say(Subject("Namespace", name), "exists", PRESENT)
    return reading


def _cluster_queue(reading: Reading, name: str, spec: Obj, status: Obj) -> Subject:
    subject = Subject("ClusterQueue", name)
    reading.say(subject, "cohort", spec["cohortName"])
    for flavor, each in quotas(spec["resourceGroups"]):
        reading.say(subject, "quota", parse_quantity(each["nominalQuota"]), pool(flavor, each["name"]))
        for field, key in _LIMITS.items():
            reading.say(subject, field, limit(each, key), pool(flavor, each["name"]))
    _load(reading, subject, status)
    _amounts(reading, subject, "borrowed", status["flavorsUsage"], "borrowed")
    return subject


def _load(reading: Reading, subject: Subject, status: Obj) -> None:
    for field in ("pending", "admitted", "reserving"):
        reading.say(subject, field, status.get(_LOAD[field], 0))
    for field in ("usage", "reservation"):
        _amounts(reading, subject, field, status.get(_LOAD[field]))


def _amounts(reading: Reading, subject: Subject, field: str, flavors: list[Obj] | None, key: str = "total") -> None:
    for flavor in flavors or ():
        for each in flavor["resources"]:
            reading.say(subject, field, parse_quantity(each[key]), pool(flavor["name"], each["name"]))


def _workloads(items: Iterable[Obj]) -> Reading:
    reading = Reading({"Workload": _WORKLOAD})
    for obj in items:
        values = {
            "state": state(obj),
            "preempted": dig(obj, "preemption", "preempted", default=is_true(obj, "Preempted")),
            "local queue": dig(obj, "spec", "queueName", default=""),
            "priority": workloads_.priority(obj),
            "admitted by": workloads_.reserving_queue(obj),
        }
        for field, value in values.items():
            reading.say(_subject(obj), field, value)
    return reading


def _list_of(holder: Subject, items: Iterable[Obj]) -> Reading:
    reading = Reading({holder.kind: {"workloads": "the list"}, "Workload": _WORKLOAD}, [holder])
    reading.said = _workloads(items).said
    reading.say(holder, "workloads", names(each["metadata"]["name"] for each in items))
    return reading


def _subject(obj: Obj) -> Subject:
    return Subject("Workload", obj["metadata"]["name"], obj["metadata"]["namespace"])
