"""No finalizer of Kueue's outlasts its purpose."""

from collections import Counter
from collections.abc import Iterator

from abeyance.history import Change, Header, Violation, World, dig, is_true
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.kueue.invariants.jobs import POD_GROUP, mark, terminating
from abeyance.systems.kueue.invariants.load import holds
from abeyance.systems.kueue.invariants.promises.promise import (
    Promise,
    fills_place,
    owner_references,
    phase,
    role,
    serving,
)
from abeyance.systems.kueue.kinds import workload

_FINALIZERS = ("kueue.x-k8s.io/resource-in-use", "kueue.x-k8s.io/managed")


class DeletedObjectsGo(Promise):
    """A deleted Workload, pod, ClusterQueue, flavor, check or Topology loses Kueue's finalizer once nothing needs
    it.
    """

    id = "deleted-objects-go"
    claim = "a deleted object loses Kueue's finalizer once nothing needs it"
    source = "https://kubernetes.io/docs/concepts/overview/working-with-objects/finalizers/"
    exceptions = "A pod that its group keeps until it is replaced; a Workload whose owner is of an unknown kind."
    remembers = frozenset({"ClusterQueue", "ResourceFlavor", "AdmissionCheck", "Topology"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: How many objects use each one, by its cluster, kind and name.
        self._users: Counter[tuple[str, str, str]] = Counter()

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        old, new = _uses(before) if before else set(), _uses(change) if change.op != "deleted" else set()
        for kind, name in old ^ new:
            key = change.cluster, kind, name
            self._users[key] += 1 if (kind, name) in new else -1
            if not self._users[key]:
                del self._users[key]
            if used := self.world.get(change.cluster, kind, name):
                yield used
        relatives = [change, *super().touched(change, before)]
        if change.kind == "Pod" and (group := mark(change, POD_GROUP)):
            relatives += self.naming(change, group).values()
        yield from filter(terminating, relatives)

    def owed(self, subject: Change) -> Violation | None:
        if not terminating(subject):
            return None
        finalizers = [each for each in dig(subject.object, "metadata", "finalizers", default=()) if each in _FINALIZERS]
        if not finalizers:
            return None
        self.count(subject)
        if subject.kind == "Pod":
            why = self._pod_is_free(subject)
        elif subject.kind == "Workload":
            why = self._workload_is_free(subject)
        else:
            why = "" if self._users[subject.cluster, subject.kind, subject.name] else "nothing uses it"
        if not why:
            return None
        summary = f"{named(subject)} was deleted and {why}, yet it kept the finalizer {finalizers[0]}:"
        return self.violation(summary, subject.line("terminating"))

    def _workload_is_free(self, wl: Change) -> str:
        owners = self.owners(wl)
        strangers = [each for each in owner_references(wl) if each.get("kind", "Pod") not in self.kinds]
        if strangers or not all(map(self.managed, owners)):
            self.leave(wl, "the finalizer of a Workload whose owner is not a queued job of a known kind")
            return ""
        if any(each.kind == "Job" and self.kinds["Job"].result(each.object) for each in owners):
            return "it has outlasted its Job" if workload.finished(wl.object) else "its Job ended before Kueue knew"
        return "its job can be stopped" if owners else "it has no owner"

    def _pod_is_free(self, pod: Change) -> str:
        if not self.managed(pod):
            return ""
        if not (group := mark(pod, POD_GROUP)):
            return "it is in no group"
        # A StatefulSet cannot make the replacement while the name is taken.
        by_name = any(each.get("kind") == "StatefulSet" for each in owner_references(pod))
        evicted = is_true(pod.object, "TerminationTarget")
        if serving(pod) and (phase(pod) == "Succeeded" or ((by_name or evicted) and phase(pod) == "Failed")):
            return "has ended in a serving group"
        members = self.naming(pod, group).values()
        if not (wl := next(iter(self.workloads(pod)), None)):
            idle = not fills_place(pod) and all(phase(each) != "Running" for each in members)
            return "its group has no Workload" if idle else ""
        if workload.finished(wl.object):
            return "its group has finished"
        # Otherwise a group keeps a pod, to count it, until another has taken its place.
        others = sum(fills_place(each) and role(each) == role(pod) for each in members)
        size = workload.pod_set(wl.object, role(pod)).get("count")
        return "it has been replaced" if size and others >= size and not fills_place(pod) else ""


def _uses(user: Change) -> set[tuple[str, str]]:
    """The kind and name of each object that this one keeps from going."""
    spec = dig(user.object, "spec", default={})
    if user.kind == "Workload" and holds(user.object):
        return {("ClusterQueue", workload.reserving_queue(user.object))}
    if user.kind == "ResourceFlavor" and spec.get("topologyName"):
        return {("Topology", spec["topologyName"])}
    if user.kind != "ClusterQueue":
        return set()
    flavors = {
        ("ResourceFlavor", each["name"]) for group in spec.get("resourceGroups", ()) for each in group["flavors"]
    }
    checks = dig(spec, "admissionChecksStrategy", "admissionChecks", default=())
    return flavors | {("AdmissionCheck", each["name"]) for each in checks}
