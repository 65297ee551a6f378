"""What loses its admission stops, and becomes what it was before."""

import json
from collections.abc import Iterator

from abeyance.history import Change, Header, Line, Obj, Violation, World, describe, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import elastic, terminating
from abeyance.systems.kueue.invariants.load import holds
from abeyance.systems.kueue.invariants.promises.promise import Key, Promise, key_of
from abeyance.systems.kueue.kinds import workload


class EvictedWorkStops(Promise):
    """A Workload that is deactivated, drained or turned down by a check is evicted. A job with no admission is
    suspended, and a plain pod is deleted.
    """

    id = "evicted-work-stops"
    claim = "a Workload that is deactivated, drained or turned down by a check is evicted, and its job then stops"
    source = f"{DOCS}/concepts/workload/#active"
    exceptions = "A finished Workload; an elastic job whose new slice waits."
    remembers = frozenset({"ClusterQueue", "LocalQueue"})

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        yield from super().touched(change, before)
        if change.kind in self.remembers and _drains(change) != _drains(before):
            yield from self.world.all(change.cluster, "Workload")

    def owed(self, subject: Change) -> Violation | None:
        if subject.kind == "Workload":
            return self._not_evicted(subject)
        if self.gates_pods(subject) or not self.managed(subject) or not self.queued(subject) or not self.live(subject):
            return None
        workloads = [each for each in self.workloads(subject) if not workload.finished(each.object)]
        evicted = [each for each in workloads if workload.evicted(each.object) or terminating(each)]
        if evicted:
            self.count(subject)
        if self.suspended(subject) or any(workload.admitted(each.object) for each in workloads if each not in evicted):
            return None
        # Kueue leaves a job alone once its Workload has finished, and an elastic one while a slice waits.
        if not evicted and (elastic(subject) or len(workloads) < len(self.workloads(subject))):
            return None
        self.count(subject)
        fault = "was not deleted" if subject.kind == "Pod" else "stayed unsuspended"
        summary = f"{named(subject)} had no admission, yet {fault}:"
        return self.violation(summary, *self.why_unadmitted(subject), subject.line(fault))

    def _not_evicted(self, wl: Change) -> Violation | None:
        if not holds(wl.object) or terminating(wl) or not (cause := self._cause(wl)):
            return None
        self.count(wl)
        if workload.evicted(wl.object):
            return None
        return self.violation(f"{named(wl)} was not evicted:", cause, wl.line("kept its reservation"))

    def _cause(self, wl: Change) -> Line | None:
        if not workload.active(wl.object):
            return wl.line("active=false")
        for check in dig(wl.object, "status", "admissionChecks", default=()):
            if check["state"] in ("Retry", "Rejected"):
                return wl.line(f"check {check['name']} {check['state']}")
        queues = (
            self.world.get(wl.cluster, "ClusterQueue", workload.reserving_queue(wl.object)),
            self.world.get(wl.cluster, "LocalQueue", dig(wl.object, "spec", "queueName", default=""), wl.namespace),
        )
        return next((each.line("stopPolicy=HoldAndDrain") for each in queues if each and _drains(each)), None)


def _drains(queue: Change | None) -> bool:
    return bool(queue and not terminating(queue) and dig(queue.object, "spec", "stopPolicy") == "HoldAndDrain")


#: By pod set and field.
_Shape = dict[tuple[str, str], object]


class StoppedJobIsRestored(Promise):
    id = "stopped-job-is-restored"
    claim = "a job that is stopped gets back its own size, node selectors and tolerations"
    source = f"{DOCS}/concepts/resource_flavor/"
    exceptions = "Elastic jobs; a field that its Workload has differently too; a job that started before the recording."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Each job as it was just before it started, until it has been restored.
        self._own: dict[Key, Change] = {}

    def remember(self, change: Change, before: Change | None) -> None:
        super().remember(change, before)
        if change.op == "deleted":
            self._own.pop(key_of(change), None)
        elif (
            before and change.kind not in ("Pod", "Workload") and self.suspended(before) and not self.suspended(change)
        ):
            self._own[key_of(change)] = before

    def owed(self, job: Change) -> Violation | None:
        earlier = self._own.get(key_of(job))
        if not earlier or not self.suspended(job) or not self.managed(job) or not self.live(job) or elastic(job):
            return None
        own, now = self._shape(earlier), self._shape(job)
        self.count(job)
        if own == now:
            del self._own[key_of(job)]  # Later edits are its owner's.
            return None
        for wl in self.workloads(job):
            if workload.finished(wl.object) or not workload.evicted(wl.object):
                continue
            # Where the Workload has moved on too, the job's owner has edited it.
            asked: _Shape = {}
            for each in wl.object["spec"]["podSets"]:
                asked |= _fields(each["name"], each.get("count", 1), each["template"]["spec"])
            for (name, field), value in own.items():
                if now.get((name, field)) != value == asked.get((name, field)):
                    return self.violation(
                        f"{named(job)} was stopped, yet did not get back its own {field}:",
                        earlier.line(f"{name} had {field} {json.dumps(value)}"),
                        wl.line(describe(wl)),
                        job.line(f"{name} was left with {field} {json.dumps(now.get((name, field)))}"),
                    )
        return None

    def _shape(self, job: Change) -> _Shape:
        return {key: value for name, each in self.pod_sets(job).items() for key, value in _fields(name, *each).items()}


def _fields(name: str, size: int, spec: Obj) -> _Shape:
    return {
        (name, "size"): size,
        (name, "nodeSelector"): spec.get("nodeSelector") or {},
        (name, "tolerations"): spec.get("tolerations") or [],
        (name, "schedulingGates"): spec.get("schedulingGates") or [],
    }
