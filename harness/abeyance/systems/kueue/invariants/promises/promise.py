"""Keeping obligations in step with the state.

A promise says what is owed for one subject as things stand. It is asked again whenever the subject or a relative of it
changes, so the work for each change follows the size of one job and not of the cluster.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from abeyance.history import Change, Header, Obj, Violation, World, dig, owner_uids
from abeyance.judge.invariant import Invariant
from abeyance.judge.job_kind import PodSet
from abeyance.judge.sharing import once_per_change
from abeyance.systems.kueue.invariants.jobs import POD_GROUP, PREBUILT, JobChecker, mark, terminating
from abeyance.systems.kueue.kinds import workload

Key = tuple[str, str]


def key_of(subject: Change) -> Key:
    return subject.cluster, subject.uid


class Debtor(Invariant):
    """An invariant with at most one obligation for each subject."""

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._owed: dict[Key, str] = {}
        self._left: dict[Key, set[str]] = {}

    def owed(self, subject: Change) -> Violation | None:
        """What to report if this live subject stays as it is."""
        raise NotImplementedError

    def weigh(self, subject: Change) -> None:
        """Open or close the subject's obligation. One with another summary is a new one, with a grace of its own."""
        key = key_of(subject)
        present = self.world.by_uid(*key)
        # What was undecided when its deletion began stays so.
        if not present:
            self._left.pop(key, None)
        elif key in self._left and not terminating(present):
            self.undecided -= Counter(self._left.pop(key))
        debt = self.owed(present) if present else None
        if self._owed.get(key) == (debt.summary if debt else None):
            return
        self._owed.pop(key, None)
        self.obligations.close(key)
        if debt:
            self._owed[key] = debt.summary
            self.obligations.add(key, debt)

    def leave(self, subject: Change, reason: str) -> None:
        """From `owed`: count the subject as undecided, until it is next weighed."""
        reasons = self._left.setdefault(key_of(subject), set())
        self.undecided[reason] += reason not in reasons
        reasons.add(reason)

    def leave_for_good(self, subject: Change, reason: str) -> None:
        if self.first(subject, reason):
            self.undecided[reason] += 1


class Promise(JobChecker, Debtor):
    """A promise about jobs, their pods and their Workloads."""

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The jobs and pods that name a Workload, which they may not own yet, by its cluster, namespace and name.
        self._naming: dict[tuple[str, str, str], dict[str, Change]] = {}

    def remember(self, change: Change, before: Change | None) -> None:
        super().remember(change, before)
        if change.kind not in self.kinds:
            return
        if before and self._naming and (named := self._naming.get(place := _named_workload(before))):
            named.pop(change.uid, None)
            if not named:
                del self._naming[place]
        if change.op != "deleted" and (place := _named_workload(change))[2] and not self._inherits(change, place):
            self._naming.setdefault(place, {})[change.uid] = change

    def _inherits(self, job: Change, place: tuple[str, str, str]) -> bool:
        """A RayJob hands its labels down to its RayCluster, the name of its prebuilt Workload among them."""
        return job.kind != "Pod" and any(_named_workload(each) == place for each in self.owners(job))

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        if change.kind == "Pod" and before and change.op != "deleted" and _essence(before) == _essence(change):
            return ()
        for each in {each.uid: each for each in self.touched(change, before)}.values():
            self.weigh(each)
        return ()

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        """The subjects on which this change may bear."""
        if change.kind == "Workload":
            yield change
            yield from self.jobs_of(change)
            yield from self.owners(before) if before else ()
        elif change.kind in self.kinds:
            for job in (change, *self.ancestors(before or change)):
                yield job
                yield from self.workloads(job)

    def jobs_of(self, wl: Change) -> list[Change]:
        """The live jobs, or the pods of a group, that own the Workload or name it."""
        found = {each.uid: each for each in self.owners(wl)} | self.naming(wl, wl.name)
        return [each for each in found.values() if not self.gates_pods(each)]

    def scaled_to_zero(self, wl: Change) -> Change | None:
        """Its owner, if that is a queued job that wants no pods."""
        idle = (each for each in self.owners(wl) if not self.kinds[each.kind].workload_count(each.object))
        return next((each for each in idle if self.queued(each) and not terminating(each)), None)

    def naming(self, neighbour: Change, name: str) -> dict[str, Change]:
        return self._naming.get((neighbour.cluster, neighbour.namespace, name), {})

    def pods_of(self, wl: Change) -> list[Change]:
        pods: dict[str, Change] = {}
        seen, waiting = set[str](), self.jobs_of(wl)
        while waiting:
            if (job := waiting.pop()).kind == "Pod":
                pods[job.uid] = job
            elif job.uid not in seen:
                seen.add(job.uid)
                waiting += (each for kind in self.kinds for each in self.world.owned_by(job.cluster, job.uid, kind))
                waiting += self.kinds[job.kind].pods(job, self.world) if self.kinds[job.kind].pod_label else ()
        return list(pods.values())

    def managed(self, job: Change) -> bool:
        """Whether Kueue has taken this job or pod on. It labels the pods that it takes."""
        if job.kind == "Pod":
            return mark(job, "kueue.x-k8s.io/managed") == "true"
        return job.kind in self.kinds and self.queued(job)

    def live(self, job: Change) -> bool:
        return not terminating(job) and not self.kinds[job.kind].result(job.object)

    def runs(self, pod: Change) -> bool:
        """Whether the pod is free to run, and has neither ended nor been told to."""
        return self.live(pod) and not gates(pod)

    def suspended(self, job: Change) -> bool:
        return self.kinds[job.kind].suspended(job.object)

    def pod_sets(self, job: Change) -> dict[str, PodSet]:
        return self.kinds[job.kind].pod_sets(job.object) or {}


def in_force(wl: Change) -> bool:
    """Whether the Workload is admitted, and nothing has begun to take that back."""
    obj = wl.object
    over = terminating(wl) or workload.finished(obj) or workload.evicted(obj) or not workload.active(obj)
    return workload.admitted(obj) and not over


def elsewhere(wl: Change) -> bool:
    """Whether its pods are another cluster's to run."""
    return bool(dig(wl.object, "status", "clusterName"))


def gates(pod: Change) -> list[str]:
    return [each["name"] for each in dig(pod.object, "spec", "schedulingGates", default=())]


def phase(pod: Change) -> str:
    return str(dig(pod.object, "status", "phase", default="Pending"))


def role(pod: Change) -> str:
    """The name of the pod's pod set, or the empty string."""
    return mark(pod, "kueue.x-k8s.io/podset") or mark(pod, "kueue.x-k8s.io/role-hash")


def serving(pod: Change) -> bool:
    return mark(pod, "kueue.x-k8s.io/pod-group-serving") == "true"


def group_size(pod: Change) -> int:
    """How many pods its group declares; 0 if it does not say."""
    text = mark(pod, "kueue.x-k8s.io/pod-group-total-count")
    return int(text) if text.isdecimal() else 0


def fills_place(pod: Change) -> bool:
    """Whether a pod counts toward its group: it has not failed, and was not deleted before it had a node."""
    return phase(pod) != "Failed" and not (terminating(pod) and not dig(pod.object, "spec", "nodeName"))


def owner_references(subject: Change) -> list[Obj]:
    return list(dig(subject.object, "metadata", "ownerReferences", default=()))


@once_per_change
def _named_workload(job: Change) -> tuple[str, str, str]:
    return job.cluster, job.namespace, mark(job, PREBUILT) or mark(job, POD_GROUP)


def _essence(pod: Change) -> object:
    metadata = pod.object["metadata"]
    marks = [metadata.get(each) for each in ("labels", "annotations", "finalizers")]
    return phase(pod), gates(pod), terminating(pod), owner_uids(pod.object), dig(pod.object, "spec", "nodeName"), marks


def placed(assignment: Obj) -> int | None:
    """How many pods its topology assignment has places for, or None if it has none."""
    slices = dig(assignment, "topologyAssignment", "slices")
    if slices is None:
        return None
    return sum(
        sum(dig(each, "podCounts", "individual", default=()))
        + dig(each, "podCounts", "universal", default=0) * each["domainCount"]
        for each in slices
    )


def assignment_for(wl: Change, name: str) -> Obj | None:
    return next((each for each in workload.assignments(wl.object) if each["name"] == name), None)
