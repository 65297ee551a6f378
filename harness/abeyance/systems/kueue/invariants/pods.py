"""The pods that run are those that the admission was for."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, dig
from abeyance.judge.grace import GRACE
from abeyance.systems.kueue.invariants.checker import DOCS, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import POD_GROUP, JobChecker, elastic, mark, terminating
from abeyance.systems.kueue.kinds import workload

_MOST_PODS_SHOWN = 8


class PodsFitReservation(JobChecker):
    id = "pods-fit-reservation"
    claim = "a job runs no more pods than it has quota reserved for"
    source = f"{DOCS}/concepts/workload/#pod-sets"
    exceptions = (
        "Terminating and finished pods; elastic jobs; a job that has just grown. Pods are counted, not weighed, since "
        "webhooks may add to them."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.remember_jobs()
        #: The running pods of each job or pod group, and the way back from a pod.
        self._running: dict[tuple[str, ...], dict[str, Change]] = {}
        self._group: dict[tuple[str, str], tuple[str, ...]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind != "Pod":
            return
        if terminating(change) or self.kinds["Pod"].result(change.object) or self._orphaned(change, before):
            self._leave(change)
            return
        if not self.starts(change, before) and (change.op != "found" or self.kinds["Pod"].suspended(change.object)):
            return
        job = self.queued_job(change)
        if not job or elastic(job) or self.kinds[job.kind].workload_count(job.object) > 1:
            return
        group = job.cluster, job.namespace, mark(job, POD_GROUP) or job.uid
        self._group[change.cluster, change.uid] = group
        pods = self._running.setdefault(group, {})
        pods[change.uid] = change
        if change.op == "found" or not (admissions := self.admissions(job)):
            return
        wl = max(admissions, key=_room)
        self.count(wl if job.kind == "Pod" else job)
        if len(pods) > _room(wl) and not self._just_grew(job) and self.first(wl):
            yield self.violation(
                f"{named(wl if job.kind == 'Pod' else job)} ran {len(pods)} pods on quota for {_room(wl)}:",
                wl.line(f"admitted for {_room(wl)}"),
                *(pod.line("started") for pod in list(pods.values())[-_MOST_PODS_SHOWN:]),
            )

    def _orphaned(self, pod: Change, before: Change | None) -> bool:
        path = "metadata", "ownerReferences"
        return bool(before and dig(before.object, *path) and not dig(pod.object, *path))

    def _leave(self, pod: Change) -> None:
        if group := self._group.pop((pod.cluster, pod.uid), None):
            del self._running[group][pod.uid]
            if not self._running[group]:
                del self._running[group]

    def _just_grew(self, job: Change) -> bool:
        """A job's controller may act on a larger size before Kueue has suspended the job for it."""
        if job.kind == "Pod":
            return False
        pod_sets = (self.kinds[job.kind].pod_sets(each.object) or {} for each in self.seen[job.kind].like(job))
        sizes = [sum(each.size for each in version.values()) for version in pod_sets]
        return sizes != sorted(sizes)  # Newest first.


def _room(wl: Change) -> int:
    return sum(workload.pods_held(wl.object, each) for each in workload.assignments(wl.object))


class PodsCarryFlavor(JobChecker):
    id = "pods-carry-flavor"
    claim = "an admitted job's pods carry the node labels and tolerations of their flavors"
    source = f"{DOCS}/concepts/resource_flavor/"
    exceptions = "A flavor edited since a grace before the reservation; a reservation older than the recording."
    remembers = frozenset({"ResourceFlavor"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._reserved_at: dict[tuple[str, str], float] = {}
        self._edited_at: dict[tuple[str, str], float] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        key = change.cluster, change.uid
        if change.op == "deleted":
            self._reserved_at.pop(key, None)
            self._edited_at.pop(key, None)
        elif newly_reserved(change, before):
            self._reserved_at.setdefault(key, self.clock.now)
        elif change.kind == "ResourceFlavor":
            # An older namesake counts as an edit.
            edited = before.object.get("spec") != change.object.get("spec") if before else self._has_past(change)
            if edited:
                self._edited_at[key] = self.clock.now
        if not self.starts(change, before) or not (job := self.queued_job(change)):
            return
        admissions = self.admissions(job)
        options = [flavors for wl in admissions if (flavors := self._flavors(wl, change))]
        if not options or len(options) < len(admissions):
            return
        self.count(job)
        missing = [_missing(change.object["spec"], flavors) for flavors in options]
        if all(missing) and self.first(job):
            names = ", ".join(each.name for each in options[0])
            yield self.violation(
                f"{named(job)} was admitted on flavor {names}, yet:",
                admissions[0].line(f"admitted on {names}"),
                change.line(f"started without {', '.join(missing[0])}{self.outdated(change)}"),
            )

    def _has_past(self, flavor: Change) -> bool:
        return len(self.seen[flavor.kind].of(flavor.cluster, flavor.name)) > 1

    def _flavors(self, wl: Change, pod: Change) -> list[Change]:
        """The pod's flavors under this admission; none if the history cannot tell what Kueue copied from them."""
        assignments = workload.assignments(wl.object)
        if len(assignments) > 1:
            name = mark(pod, "kueue.x-k8s.io/podset") or mark(pod, "kueue.x-k8s.io/role-hash")
            assignments = [each for each in assignments if each["name"] == name]
        reserved_at = self._reserved_at.get((wl.cluster, wl.uid))
        if not assignments or reserved_at is None:
            return []
        flavors = []
        for name in sorted(set(dig(assignments[0], "flavors", default={}).values())):
            flavor = self.world.get(wl.cluster, "ResourceFlavor", name)
            edited_at = self._edited_at.get((wl.cluster, flavor.uid)) if flavor else None
            if not flavor or (edited_at is not None and edited_at > reserved_at - GRACE):
                return []
            flavors.append(flavor)
        return flavors


def _missing(pod: Obj, flavors: list[Change]) -> list[str]:
    # Where two flavors disagree on a label, Kueue keeps either.
    labels: dict[str, list[str]] = {}
    for flavor in flavors:
        for key, value in dig(flavor.object, "spec", "nodeLabels", default={}).items():
            labels.setdefault(key, []).append(value)
    carried = [_toleration(each) for each in pod.get("tolerations") or ()]
    wanted = [_toleration(each) for flavor in flavors for each in dig(flavor.object, "spec", "tolerations", default=())]
    return [
        *(f"selector {key}={each[0]}" for key, each in labels.items() if not _confined(pod, key, each)),
        *(f"toleration {each}" for each in wanted if each not in carried),
    ]


def _confined(pod: Obj, key: str, values: list[str]) -> bool:
    """To nodes with this label: by its selector, or by every term of its required affinity."""
    required = dig(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", default={})
    rules = [{"key": key, "operator": "In", "values": [value]} for value in values]
    terms = [term.get("matchExpressions", ()) for term in required.get("nodeSelectorTerms", ())]
    by_affinity = bool(terms) and all(any(rule in term for rule in rules) for term in terms)
    return by_affinity or dig(pod, "nodeSelector", key) in values


def _toleration(toleration: Obj) -> str:
    value = "" if toleration.get("operator") == "Exists" else f"={toleration.get('value', '')}"
    return f"{toleration.get('key', '')}{value}:{toleration.get('effect', '')}"
