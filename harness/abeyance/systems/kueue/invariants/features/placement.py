"""Pods go where their Workload's topology assignment has a place for them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from abeyance.history import Change, Header, Obj, Violation, World, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import JobChecker, elastic, mark, terminating
from abeyance.systems.kueue.invariants.model.placements import Domain, Placement, placements
from abeyance.systems.kueue.invariants.promises.promise import Key, gates, key_of, role
from abeyance.systems.kueue.kinds import workload

_GATE = "kueue.x-k8s.io/topology"
_INDEX = "batch.kubernetes.io/job-completion-index"


@dataclass
class _Seating:
    """One reservation's places, and who has taken them."""

    #: By pod set, in the order of the ranks.
    places: dict[str, list[Placement]] = field(default_factory=dict)
    #: The UIDs of pods, by pod set and domain.
    taken: dict[tuple[str, Domain], list[str]] = field(default_factory=dict)
    #: Whether no index can have had two pods. After that, Kueue may fill the places in any order.
    by_rank: bool = True


class PodsFollowAssignment(JobChecker):
    """A pod that loses the topology gate selects a domain of its pod set's assignment, in which a place is free. The
    pods of an Indexed Job take the places in the order of their indexes.
    """

    id = "pods-follow-assignment"
    claim = "pods are sent to the places of their topology assignment, one to a place, and by rank if they have one"
    source = f"{DOCS}/concepts/topology_aware_scheduling/"
    exceptions = (
        "Elastic jobs; the pods of a serving kind; an assignment that has changed, or is older than the recording. "
        "Ranks, once a pod has ended or the job has been evicted."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._seatings: dict[Key, _Seating] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Workload":
            self._track(change, before)
        if change.kind != "Pod" or not before or not self._seatings or mark(change, "kueue.x-k8s.io/pod-group-serving"):
            return
        ungated, live = _GATE in gates(before) and _GATE not in gates(change), self._live(change)
        if (live and not ungated) or not (job := self.queued_job(change)):
            return
        admissions = self.admissions(job)
        if len(admissions) != 1 or not (seating := self._seatings.get(key_of(wl := admissions[0]))):
            return
        if not live:
            seating.by_rank = False
        elif places := seating.places.get(role(change)):
            self.count(wl)
            if (fault := self._fault(job, change, seating, places)) and self.first(wl):
                assigned = ", ".join(f"{each.pods} on {each.domain}" for each in places)
                yield self.violation(
                    f"{named(change)} was sent {fault}:",
                    wl.line(f"places pod set {role(change)}: {assigned}"),
                    change.line("lost the topology gate"),
                )

    def _track(self, wl: Change, before: Change | None) -> None:
        if wl.op == "deleted" or (before and key_of(wl) in self._seatings and _layout(before) != _layout(wl)):
            self._seatings.pop(key_of(wl), None)
        # Behind a provisioning check, the places come after the quota.
        first = newly_reserved(wl, before) or (before and wl.op == "changed" and not any(_layout(before)))
        if first and not elastic(wl) and (found := placements(wl.object)):
            evictions = dig(wl.object, "status", "schedulingStats", "evictions")
            seating = self._seatings[key_of(wl)] = _Seating(by_rank=not evictions)
            for each in found:
                seating.places.setdefault(each.pod_set, []).append(each)

    def _fault(self, job: Change, pod: Change, seating: _Seating, places: list[Placement]) -> str:
        selector = dig(pod.object, "spec", "nodeSelector", default={}).items()
        if not (place := next((each for each in places if selector >= set(zip(*each.domain, strict=True))), None)):
            return "to no place of its Workload"
        there = (self.world.by_uid(pod.cluster, uid) for uid in seating.taken.get((place.pod_set, place.domain), ()))
        others = [each.uid for each in there if each and self._live(each)]
        seating.taken[place.pod_set, place.domain] = [*others, pod.uid]
        if len(others) >= place.pods:
            return f"to {place.domain}, where every place was taken"
        ranked = [each for each in places for _ in range(each.pods)]
        index = mark(pod, _INDEX)
        whole = job.kind == "Job" and job.object["spec"].get("completions") == len(ranked)
        if seating.by_rank and whole and index.isdecimal() and (due := ranked[int(index) :][:1]) not in ([], [place]):
            return f"to {place.domain}, although rank {index} is on {due[0].domain}"
        return ""

    def _live(self, pod: Change) -> bool:
        return not terminating(pod) and not self.kinds["Pod"].result(pod.object)


def _layout(wl: Change) -> list[Obj | None]:
    return [each.get("topologyAssignment") for each in workload.assignments(wl.object)]
