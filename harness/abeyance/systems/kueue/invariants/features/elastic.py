"""An elastic job changes its size while it runs. Each larger size is a Workload of its own: a slice."""

from collections import deque
from collections.abc import Iterator

from abeyance.history import Change, Header, Violation, World, dig
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import JobChecker, elastic, mark, terminating
from abeyance.systems.kueue.invariants.promises.promise import Promise, gates, in_force
from abeyance.systems.kueue.kinds import workload

_SOURCE = f"{DOCS}/concepts/elastic_workload/"
_MOST_PODS_SHOWN = 8


class ElasticPodsFitSlice(JobChecker):
    id = "elastic-pods-fit-slice"
    claim = "an elastic job's pods start only as far as an admitted slice has room for them"
    source = f"{_SOURCE}#dynamic-scaling"
    exceptions = "Terminating and finished pods; room that the job had within the grace; a job with no admitted slice."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The versions of slices whose room has lately shrunk or ended, each with when.
        self._lapsed: deque[tuple[float, Change]] = deque()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        while self._lapsed and self.clock.past(self._lapsed[0][0]):
            self._lapsed.popleft()
        if change.kind == "Workload" and before and elastic(before) and _room(change) < _room(before):
            self._lapsed.append((self.clock.now, before))
        if change.kind != "Pod" or change.op == "found" or not self._runs(change) or (before and not gates(before)):
            return
        job = self.queued_job(change)
        # Where the feature is off, the annotation means nothing and no Workload is a slice.
        if not job or not elastic(job) or not (live := list(filter(elastic, self.workloads(job)))):
            return
        lately = (each for _, each in self._lapsed if job in self.owners(each))
        if not (room := _room(largest := max((*live, *lately), key=_room))):
            return
        self.count(job)
        pods = list(filter(self._runs, self.kinds[job.kind].pods(job, self.world)))
        if len(pods) > room and self.first(job):
            checked = (each for each in live if workload.reserved(each.object) and not workload.admitted(each.object))
            yield self.violation(
                f"{named(job)} ran {len(pods)} pods, although no admitted slice has room for more than {room}:",
                largest.line(f"admitted for {room}"),
                *(each.line("has quota, and awaits its admission checks") for each in checked),
                *(each.line("started") for each in pods[-_MOST_PODS_SHOWN:]),
            )

    def _runs(self, pod: Change) -> bool:
        return not (gates(pod) or terminating(pod) or self.kinds["Pod"].result(pod.object))


class SliceKeepsItsFlavor(Checker):
    id = "slice-keeps-its-flavor"
    claim = "an elastic job grows in the flavors that it runs in"
    source = f"{_SOURCE}#limitations"
    exceptions = "A job whose earlier slice has been evicted or deleted."
    watches = frozenset({"Workload"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if not newly_reserved(change, before) or not (old := _replaced(change, self.world)):
            return
        if not workload.reserved(old.object) or workload.evicted(old.object) or terminating(old):
            return
        self.count(change)
        had, has = _flavors(old), _flavors(change)
        if moved := sorted(key for key in had.keys() & has.keys() if had[key] != has[key]):
            pod_set, resource = key = moved[0]
            yield self.violation(
                f"{named(change)} has another flavor than the slice that it replaces:",
                old.line(f"runs pod set {pod_set} with {resource} of flavor {had[key]}"),
                change.line(f"reserved {resource} of flavor {has[key]}"),
            )


class ReplacedSliceFinishes(Promise):
    id = "replaced-slice-finishes"
    claim = "once an elastic job's new slice is admitted, the one that it replaces is finished"
    source = f"{_SOURCE}#lifecycle"

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        if change.kind == "Workload" and elastic(change):
            yield change
            yield from (each for job in self.owners(change) for each in self.workloads(job))

    def owed(self, subject: Change) -> Violation | None:
        if not in_force(subject) or not (old := _replaced(subject, self.world)):
            return None
        self.count(subject)
        if workload.finished(old.object) or not workload.reserved(old.object):
            return None
        return self.violation(
            f"{named(old)} kept its quota beside the slice that replaced it:",
            old.line("holds quota"),
            subject.line(f"admitted in place of {old.name}"),
        )


def _room(wl: Change) -> int:
    """Scaling down shrinks its pod sets, and leaves its admission as it was."""
    if not in_force(wl):
        return 0
    obj = wl.object
    return sum(
        min(workload.pods_assigned(obj, each), workload.pod_set(obj, each["name"]).get("count", 1))
        for each in workload.assignments(obj)
    )


def _replaced(wl: Change, world: World) -> Change | None:
    name = mark(wl, "kueue.x-k8s.io/workload-slice-replacement-for").rpartition("/")[2]
    return world.get(wl.cluster, "Workload", name, wl.namespace) if elastic(wl) else None


def _flavors(wl: Change) -> dict[tuple[str, str], str]:
    """By pod set and resource. A pod set with no pods runs in none."""
    used = (each for each in workload.assignments(wl.object) if workload.pods_assigned(wl.object, each))
    return {(each["name"], key): name for each in used for key, name in dig(each, "flavors", default={}).items()}
