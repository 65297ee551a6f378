"""A queued job gets its Workload, and an admitted one starts."""

from collections.abc import Iterator

from abeyance.history import Change, Obj, Violation, dig
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import (
    PARENT,
    POD_GROUP,
    PREBUILT,
    PRIORITY_CLASS,
    elastic,
    grouped_by_parent,
    mark,
    terminating,
)
from abeyance.systems.kueue.invariants.model.placements import HOSTNAME, placements
from abeyance.systems.kueue.invariants.promises.promise import (
    Promise,
    assignment_for,
    elsewhere,
    fills_place,
    gates,
    group_size,
    in_force,
    owner_references,
    phase,
    placed,
    role,
)
from abeyance.systems.kueue.kinds import workload

_TOPOLOGY_GATE = "kueue.x-k8s.io/topology"
_ELASTIC_GATE = "kueue.x-k8s.io/elastic-job"
_MOST_POD_SETS = 8
_NO_CLASS = "a job names a priority class that the history does not show"


class QueuedJobGetsWorkload(Promise):
    id = "queued-job-gets-workload"
    claim = "a queued job, pod or complete pod group gets a Workload"
    source = f"{DOCS}/concepts/workload/"
    exceptions = (
        "A prebuilt Workload; a priority class that the history does not show; over 8 pod sets; a terminating "
        "namespace."
    )
    remembers = frozenset({"Namespace"})

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        self._name_strangers(change)
        yield from super().touched(change, before)
        if change.kind == "Pod" and (group := mark(change, POD_GROUP)) and not self.workloads(change):
            yield from self.naming(change, group).values()
        elif change.kind == "Namespace" and terminating(change):
            jobs = (each for kind in self.kinds for each in self.world.all(change.cluster, kind))
            yield from (each for each in jobs if each.namespace == change.name)

    def owed(self, job: Change) -> Violation | None:
        parent = self._provider(job)
        if not (parent or (self.managed(job) and not mark(job, PREBUILT) and not grouped_by_parent(job))):
            return None
        if not self.live(job):
            return None
        self.count(job)
        # A job that still runs has to stop first, and nothing can be created in a namespace that is going.
        if self.workloads(job) or not self.suspended(job) or dig(job.object, "status", "active"):
            return None
        if (namespace := self.world.get(job.cluster, "Namespace", job.namespace)) and terminating(namespace):
            return None
        if not self._has_classes(parent or job):
            return None
        if job.kind == "Pod" and mark(job, POD_GROUP) and not parent and not self._leads_whole_group(job):
            return None
        if len(self.pod_sets(job)) > _MOST_POD_SETS:
            return None
        return self.violation(f"{named(job)} was queued, yet got no Workload:", job.line("waits for a Workload"))

    def _provider(self, job: Change) -> Change | None:
        """The parent for which Kueue owes this pod's group a Workload. A MultiKueue worker waits for its manager's."""
        parent = self.parent(job) if grouped_by_parent(job) else None
        if not parent or mark(parent, "kueue.x-k8s.io/multikueue-origin") or any(map(terminating, self.lineage(job))):
            return None
        return parent

    def _leads_whole_group(self, pod: Change) -> bool:
        """True for one pod of each group that is complete and agrees with itself."""
        members = self.naming(pod, mark(pod, POD_GROUP))
        if not 0 < group_size(pod) <= len(members) or pod.uid != min(members):
            return False
        pods = [each for each in members.values() if fills_place(each)]
        agree = len({(group_size(each), mark(each, QUEUE_LABEL)) for each in pods}) == 1
        held = all(map(self.suspended, pods))
        return agree and held and len(pods) >= group_size(pod) and len(set(map(role, pods))) <= _MOST_POD_SETS

    def _has_classes(self, job: Change) -> bool:
        """Without its class there is no Workload, and once the class is there Kueue may still be backing off."""
        specs = [job.object["spec"]] if job.kind == "Pod" else [each.spec for each in self.pod_sets(job).values()]
        classes = [("PriorityClass", each.get("priorityClassName")) for each in specs]
        classes.append(("WorkloadPriorityClass", mark(job, PRIORITY_CLASS)))
        present = all(self.world.get(job.cluster, kind, name) for kind, name in classes if name)
        if self.first(job, _NO_CLASS) and present:  # The mark stays on a job that has ever lacked one.
            self.unmark(job, _NO_CLASS)
            return True
        self.leave(job, _NO_CLASS)
        return False

    def _name_strangers(self, change: Change) -> None:
        if change.op in ("created", "found") and grouped_by_parent(change) and not self.parent(change):
            self.leave_for_good(change, "pods that Kueue gates for a parent that is not recorded, or has gone")
        parent = mark(change, PARENT)
        if change.kind == "Workload" or (change.kind == "Pod" and self.managed(change) and parent != "deployment"):
            for owner in owner_references(change):
                kind = owner.get("kind", "Workload")
                if kind != "Workload" and kind not in self.kinds:
                    text = f"jobs of kind {kind} are not judged, only their Workloads and queued pods"
                    self.leave_for_good(change, text)
                    if text not in self.notices:
                        self.notices.append(text)


class AdmittedWorkStarts(Promise):
    """An admitted job is unsuspended at the admitted size. Its pods lose the admission gate, and the topology and
    elastic gates as far as the admission has room.
    """

    id = "admitted-work-starts"
    claim = "an admitted job is unsuspended at the admitted size, and its pods lose Kueue's gates"
    source = f"{DOCS}/concepts/admission/"
    exceptions = "A manager's pods; a pod of a shape that its group lacks; a topology assignment with a failed node."

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        yield from super().touched(change, before)
        if change.kind == "Workload" and change.op == "deleted" and elastic(change):
            yield from (each for job in self.owners(change) for each in self.workloads(job))

    def owed(self, subject: Change) -> Violation | None:
        if subject.kind == "Workload":
            return self._gated(subject) if in_force(subject) and not elsewhere(subject) else None
        if not self.managed(subject) or not self.live(subject):
            return None
        if not (wl := next(filter(in_force, self.workloads(subject)), None)):
            return None
        self.count(subject)
        if subject.kind == "Pod":
            # A pod of a shape that its group does not have is not admitted with it.
            stranger = mark(subject, POD_GROUP) and not assignment_for(wl, role(subject))
            fault = "stayed gated" if self.suspended(subject) and not stranger and not elsewhere(wl) else ""
        else:
            fault = "stayed suspended" if self.suspended(subject) else self._wrong_size(subject, wl)
        if not fault:
            return None
        summary = f"{named(subject)} was admitted, yet {fault}{self._circumstance(subject, wl)}:"
        return self.violation(summary, wl.line("admitted"), subject.line(fault))

    def _circumstance(self, job: Change, wl: Change) -> str:
        if mark(job, PRIORITY_CLASS) and not dig(wl.object, "spec", "priorityClassRef"):
            return " with a priority class that its Workload lacks"
        others = (each.object for each in self.workloads(job) if elastic(wl) and each.uid != wl.uid)
        waiting = any(not workload.finished(each) and not workload.admitted(each) for each in others)
        return " while another slice waits" if waiting else ""

    def _wrong_size(self, job: Change, wl: Change) -> str:
        for name, (size, _) in () if elastic(job) or self.scaled_to_zero(wl) else self.pod_sets(job).items():
            if assignment := assignment_for(wl, name):
                given = workload.pods_assigned(wl.object, assignment)
                # Pods that it has given back are not reserved for again, and the job keeps its size.
                whole = given >= workload.pods_needed(wl.object, name)
                if size != given and not (whole and size == workload.pod_set(wl.object, name).get("count", 1)):
                    return f"has {size} pods in {name} on an admission for {given}"
        return ""

    def _gated(self, wl: Change) -> Violation | None:
        """The gates that Kueue lifts pod by pod, as far as the admission has room."""
        assignments = workload.assignments(wl.object)
        if not (elastic(wl) or any("topologyAssignment" in each for each in assignments)):
            return None
        if dig(wl.object, "status", "unhealthyNodes"):
            return None
        pods = self.pods_of(wl)
        for assignment in assignments:
            ours = [each for each in pods if len(assignments) == 1 or role(each) == assignment["name"]]
            for gate, room in self._rooms(wl, assignment):
                held = [each for each in ours if self.live(each) and gates(each) == [gate]]
                # Where there are fewer places than pods, a place belongs to one rank and is not handed on.
                freed = ("Failed", "Succeeded") if room >= workload.pods_assigned(wl.object, assignment) else ()
                out = sum(gate not in gates(each) and phase(each) not in freed for each in ours)
                if held and out < room:
                    return self.violation(
                        f"{named(wl)} was admitted with room for {room} pods, yet only {out} lost the gate {gate}"
                        f"{self._of_its_chain(wl) or _of_its_selector(wl, held[0])}:",
                        wl.line("admitted"),
                        *(each.line("stayed gated") for each in held[:3]),
                    )
        return None

    def _of_its_chain(self, wl: Change) -> str:
        first = mark(wl, "kueue.x-k8s.io/workload-slice-name")
        if first in ("", wl.name):
            return ""
        gone = not self.world.get(wl.cluster, "Workload", first, wl.namespace)
        return ", and the job's first slice has gone" if gone else ", and it is not the job's first slice"

    def _rooms(self, wl: Change, assignment: Obj) -> Iterator[tuple[str, int]]:
        if (places := placed(assignment)) is not None:
            yield _TOPOLOGY_GATE, places
        if elastic(wl):
            yield _ELASTIC_GATE, workload.pods_held(wl.object, assignment)


def _of_its_selector(wl: Change, pod: Change) -> str:
    selector = dig(pod.object, "spec", "nodeSelector", default={})
    for place in placements(wl.object):
        labels = dict(zip(place.domain.levels, place.domain.values, strict=True))
        if HOSTNAME not in labels and any(selector.get(key, value) != value for key, value in labels.items()):
            return ", and their selector rules out a domain of theirs that names no host"
    return ""
