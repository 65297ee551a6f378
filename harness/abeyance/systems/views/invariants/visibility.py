"""What the visibility API says."""

from abeyance.history import Obj
from abeyance.systems.views.invariants.facts import Reading, Subject, names

_ITEM = {
    "local queue": "localQueueName",
    "priority": "priority",
    "position in cluster queue": "positionInClusterQueue",
    "position in local queue": "positionInLocalQueue",
}


def pending_workloads(queue: Subject, summary: Obj) -> Reading:
    reading, waiting = Reading({queue.kind: {"waiting": "items"}, "Workload": _ITEM}, [queue]), []
    for item in summary["items"] or ():
        subject = Subject("Workload", item["metadata"]["name"], item["metadata"]["namespace"])
        at_home = subject.namespace == queue.namespace
        waiting.append(subject.name if at_home else f"{subject.namespace}/{subject.name}")
        for field, key in _ITEM.items():
            reading.say(subject, field, item[key])
    reading.say(queue, "waiting", names(waiting))
    return reading
