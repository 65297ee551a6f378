"""Kueue replaces a node of a topology assignment only where that is needed, and can help."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, dig, is_true, owner_uids
from abeyance.judge.grace import Versions
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named
from abeyance.systems.kueue.invariants.jobs import POD_GROUP, mark
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.matching import node_objection
from abeyance.systems.kueue.invariants.model.placements import Placement, placements
from abeyance.systems.kueue.invariants.model.state import node_essence
from abeyance.systems.kueue.kinds import workload


class SoundNodeIsKept(Checker):
    """A Workload does not list as unhealthy a node that is ready, and whose taints its pods tolerate by themselves,
    by their flavor or by an admission check.
    """

    id = "sound-node-is-kept"
    claim = "a Workload does not lose a node that is ready, and whose taints its pods tolerate"
    source = f"{DOCS}/concepts/topology_aware_scheduling/#replace-node-on-node-taints"
    exceptions = (
        "A toleration with `tolerationSeconds`; a node that it has listed before; a flavor that was edited within the "
        "grace."
    )
    watches = frozenset({"Workload", "ResourceFlavor", "Node"})
    remembers = frozenset({"ResourceFlavor"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.seen["Node"] = Versions(self.clock, node_essence)
        #: Any other may be outside the history.
        self._nodes: set[tuple[str, str]] = set()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Node":
            self._nodes.add((change.cluster, change.name))
        if change.kind != "Workload" or change.op != "changed" or not before:
            return
        for name in sorted(_unhealthy(change) - _unhealthy(before)):
            # A stale write may bring back a name that was there before.
            if (change.cluster, name) not in self._nodes or not self.first(change, f"node {name}"):
                continue
            try:
                yield from self._lost(change, before, name)
            except Undecided as reason:
                self.undecided[str(reason)] += 1
            else:
                self.count(change)

    def _lost(self, wl: Change, before: Change, name: str) -> Iterator[Violation]:
        states = self.seen["Node"].states(wl.cluster, name)
        nodes = [each for each in states if each and is_true(each.object, "Ready")]
        there = [each for each in placements(before.object) if each.domain.values[-1] == name]
        if len(nodes) < len(states) or not there:
            return

        def suits(tolerations: list[Obj]) -> bool:
            return not any(node_objection({"tolerations": _lasting(tolerations)}, {}, each.object) for each in nodes)

        if all(suits(_own(before, each) + self._added(before, each)) for each in there):
            how = "" if all(suits(_own(before, each)) for each in there) else " by what their admission added"
            yield self.violation(
                f"{named(wl)} lost node {name}, with which nothing was wrong:",
                nodes[0].line(f"is ready, and has no taint that the pods do not tolerate{how}"),
                wl.line(f"lists {name} as unhealthy"),
            )

    def _added(self, wl: Change, placement: Placement) -> list[Obj]:
        """The tolerations that its admission checks and flavors give the pods."""
        checks = dig(wl.object, "status", "admissionChecks", default=())
        updates = (each for check in checks for each in check.get("podSetUpdates") or ())
        givers = [each for each in updates if each["name"] == placement.pod_set]
        for name in placement.flavors:
            flavors = self.seen["ResourceFlavor"].of(wl.cluster, name)
            if len(flavors) != 1:
                raise Undecided("its flavor has just changed, or is outside the history")
            givers.append(flavors[0].object.get("spec") or {})
        return [each for giver in givers for each in giver.get("tolerations") or ()]


class BoundPodKeepsItsPlace(Checker):
    """The Workload of a single pod that has a node keeps its topology assignment while it holds quota."""

    id = "bound-pod-keeps-its-place"
    claim = "the Workload of a single pod, which cannot leave its node, is assigned no other"
    source = f"{DOCS}/concepts/topology_aware_scheduling/#skip-reassignment-for-workloads-owned-by-a-single-pod"
    exceptions = "Pod groups; a configuration that turns `SkipReassignmentForPodOwnedWorkloads` off."
    watches = frozenset({"Workload"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.op != "changed" or not before or len(owners := list(owner_uids(change.object))) != 1:
            return
        pod = self.world.by_uid(change.cluster, owners[0])
        # A group may get a new pod, which can follow the new assignment.
        if not pod or pod.kind != "Pod" or mark(pod, POD_GROUP):
            return
        if dig(self.config(change.cluster), "featureGates", "SkipReassignmentForPodOwnedWorkloads") is False:
            return
        if not (now := placements(change.object)):
            return
        self.count(change)
        had, node = placements(before.object), dig(pod.object, "spec", "nodeName")
        if node and had and had[0].domain != now[0].domain and self.first(change):
            yield self.violation(
                f"{named(change)} was reassigned, though its only pod cannot move:",
                pod.line(f"is bound to node {node}"),
                change.line(f"moved from {had[0].domain} to {now[0].domain}"),
            )


def _unhealthy(wl: Change) -> set[str]:
    return {each["name"] for each in dig(wl.object, "status", "unhealthyNodes", default=())}


def _own(wl: Change, placement: Placement) -> list[Obj]:
    return list(workload.pod_spec(wl.object, placement.pod_set).get("tolerations") or ())


def _lasting(tolerations: list[Obj]) -> list[Obj]:
    """Those that never run out. Of two with one key, Kueue may keep the one that does."""
    timed = {each.get("key") for each in tolerations if each.get("tolerationSeconds") is not None}
    return [each for each in tolerations if each.get("key") not in timed]
