"""Nothing is admitted to a flavor or a node that it cannot use."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction

from abeyance.history import Change, Header, Line, Violation, World, dig
from abeyance.judge.grace import GRACE, Versions
from abeyance.judge.quantity import format_quantity
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.invariants.charges import by_pod_limit
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import elastic, mark, terminating
from abeyance.systems.kueue.invariants.model import State
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.matching import (
    flavor_objection,
    labels_of,
    node_objection,
    supply_objection,
)
from abeyance.systems.kueue.invariants.model.placements import HOSTNAME, Domain, Placement, asks_for_topology, on_node
from abeyance.systems.kueue.invariants.model.state import Effect, Holder, node_essence
from abeyance.systems.kueue.invariants.modelled import ModelChecker
from abeyance.systems.kueue.kinds import workload

_MOST_USERS_SHOWN = 8
#: A flavor that selects by it has no nodes but those in the history.
_SCENARIO_LABEL = "abeyance.dev/scenario"


class FlavorSuitsPods(Checker):
    id = "flavor-suits-pods"
    claim = "a pod set gets only a flavor whose labels match its selector and affinity, and whose taints it tolerates"
    source = f"{DOCS}/concepts/resource_flavor/"
    exceptions = "Labels that the flavor does not set."
    watches = remembers = frozenset({"Workload", "ResourceFlavor"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if not newly_reserved(change, before):
            return
        for assignment in workload.assignments(change.object):
            pods = [workload.pod_spec(each.object, assignment["name"]) for each in self.seen["Workload"].like(change)]
            for name in sorted(set(dig(assignment, "flavors", default={}).values())):
                if not (flavors := self.seen["ResourceFlavor"].of(change.cluster, name)):
                    continue
                try:
                    objections = [flavor_objection(pod, each.object) for each in flavors for pod in pods]
                except Undecided as reason:
                    self.undecided[str(reason)] += 1
                    continue
                self.count(change)
                if all(objections) and self.first(change):
                    yield self.violation(
                        f"{named(change)} got a flavor that it cannot use:",
                        flavors[0].line(objections[0]),
                        change.line(f"reserved flavor {name} for pod set {assignment['name']}"),
                    )


class TopologyAssignmentFits(ModelChecker):
    """An assignment places every pod, within the required level, on ready nodes that suit it and have room and pod
    slots. It splits no slice, and no group of pod sets.
    """

    id = "topology-assignment-fits"
    claim = "a topology assignment honours the required level, and names only nodes that suit its pods and have room"
    source = f"{DOCS}/concepts/topology_aware_scheduling/#capacity-calculation"
    exceptions = (
        "Elastic jobs; the pods left over by a slice size that does not divide them; assignments of other flavors; "
        "unqueued pods younger than the grace."
    )
    remembers = frozenset({"ResourceFlavor", "Topology"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.seen["Node"] = Versions(self.clock, node_essence)
        #: By cluster, label and value, every Node that has had it.
        self._bearers: dict[tuple[str, str, str], set[str]] = defaultdict(set)

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        if change.kind == "Node":
            for key, value in labels_of(change.object).items():
                self._bearers[change.cluster, key, value].add(change.name)
        if change.op != "changed" or not before or not (holder := effect.holds):
            return
        had = {(each.pod_set, each.domain): each.pods for each in (effect.held.placements if effect.held else ())}
        # A replacement for a failed node leaves the rest of the assignment where it was.
        new = [each for each in holder.placements if each.pods > had.get((each.pod_set, each.domain), 0)]
        try:
            found = next(self._faults(state, holder, new, first=effect.held is None), None)
        except Undecided as reason:
            self.leave_undecided(change, reason)
            return
        if found and self.first(change):
            self.count(change)
            yield found

    def _faults(self, state: State, holder: Holder, new: list[Placement], *, first: bool) -> Iterator[Violation]:
        wl = holder.wl
        if first and dig(state.config, "featureGates", "TopologyAwareScheduling", default=True):
            yield from self._incomplete(holder)
        if not new:
            return
        if not (self.recorded("Node") and self.recorded("Topology")):
            raise Undecided("Nodes are not recorded")
        if elastic(wl):
            raise Undecided("the model lacks elastic jobs")
        for placement in new:
            yield from self._unsuitable(wl, placement)
        for placement in {each.domain: each for each in new}.values():
            yield from self._overfull(state, wl, placement)
        for placement in {each.pod_set: each for each in new}.values():
            yield from self._scattered(holder, placement)
        self.count(wl)

    def _incomplete(self, holder: Holder) -> Iterator[Violation]:
        wl = holder.wl
        for assignment in workload.assignments(wl.object):
            name, size = assignment["name"], workload.pods_assigned(wl.object, assignment)
            expected = assignment.get("topologyAssignment") or asks_for_topology(workload.pod_set(wl.object, name))
            placed = sum(each.pods for each in holder.placements if each.pod_set == name)
            # Where the slice size does not divide the pods, only whole slices are promised a place.
            each_slice = dig(workload.pod_set(wl.object, name), "topologyRequest", "podSetSliceSize") or 1
            whole = placed in (size, size - size % each_slice)
            if expected and not whole and not assignment.get("delayedTopologyRequest") and not elastic(wl):
                self.count(wl)
                yield self.violation(
                    f"{named(wl)} has a topology assignment of the wrong size:",
                    wl.line(f"places {placed} of the {size} pods of pod set {name}{_how(wl)}"),
                )

    def _nodes(self, cluster: str, domain: Domain) -> list[list[Change]]:
        """For each Node that Kueue may believe to be in the domain, the versions in which it is."""
        pairs = list(zip(*domain, strict=True))
        if not (names := self._bearers.get((cluster, *pairs[-1]))):
            raise Undecided("its nodes are outside the history")
        versions = (self.seen["Node"].of(cluster, name) for name in sorted(names))
        inside = ([each for each in node if labels_of(each.object).items() >= set(pairs)] for node in versions)
        return list(filter(None, inside))

    def _flavors(self, wl: Change, placement: Placement) -> list[Change]:
        versions = (each for name in placement.flavors for each in self.seen["ResourceFlavor"].of(wl.cluster, name))
        if not (flavors := [each for each in versions if dig(each.object, "spec", "topologyName")]):
            raise Undecided("its flavor is outside the history")
        return flavors

    def _unsuitable(self, wl: Change, placement: Placement) -> Iterator[Violation]:
        domain, pod = placement.domain, workload.pod_spec(wl.object, placement.pod_set)
        if domain.levels[-1] != HOSTNAME:
            return
        # An admission check may add tolerations.
        checks = dig(wl.object, "status", "admissionChecks", default=())
        updates = (each for check in checks for each in check.get("podSetUpdates") or ())
        added = [each for update in updates for each in update.get("tolerations") or ()]
        pod = pod | {"tolerations": [*dig(pod, "tolerations", default=()), *added]}
        nodes = list(itertools.chain(*self._nodes(wl.cluster, domain)))
        objections = [
            supply_objection(node.object, flavor.object) or node_objection(pod, flavor.object, node.object)
            for node, flavor in itertools.product(nodes, self._flavors(wl, placement))
        ]
        if all(objections):
            yield self.violation(
                f"{named(wl)} was assigned to {domain}, which {objections[0] if nodes else 'is gone'}:",
                *(each.line(objections[0]) for each in nodes[:1]),
                wl.line(f"places {placement.pods} of pod set {placement.pod_set} there"),
            )

    def _overfull(self, state: State, wl: Change, placement: Placement) -> Iterator[Violation]:
        domain, flavors = placement.domain, self._flavors(wl, placement)
        own_nodes = state.whole or all(dig(each.object, "spec", "nodeLabels", _SCENARIO_LABEL) for each in flavors)
        if domain.levels[-1] != HOSTNAME and not own_nodes:
            raise Undecided("its nodes are outside the history")
        if not self.can_afford:
            raise Undecided("too many Workloads share its nodes")
        nodes = [
            versions
            for versions in self._nodes(wl.cluster, domain)
            if not all(supply_objection(each.object, flavor.object) for each in versions for flavor in flavors)
        ]
        users = list(self._users(state, wl, placement, nodes))
        for name in placement.least:
            sizes = ([amounts(dig(each.object, "status", "allocatable")) for each in versions] for versions in nodes)
            capacity = sum((max(each.get(name, Fraction(0)) for each in size) for size in sizes), Fraction(0))
            shares = sorted(((user, use[name]) for user, use in users if name in use), key=lambda each: each[0].rv)
            if (used := sum((amount for _, amount in shares), Fraction(0))) > capacity:
                yield self.violation(
                    f"{named(wl)} was assigned to {domain}, which has {format_quantity(capacity)} {name} "
                    f"and would need {format_quantity(used)}:",
                    *(
                        user.line(f"takes {format_quantity(use)} {name}{_how(user)}")
                        for user, use in shares[-_MOST_USERS_SHOWN:]
                    ),
                )

    def _users(
        self, state: State, wl: Change, placement: Placement, nodes: list[list[Change]]
    ) -> Iterator[tuple[Change, Amounts]]:
        """All that Kueue must know to be in the domain. It counts its own assignments at once, each flavor apart."""
        for holder, each in state.placed_in(placement.domain):
            if holder.wl is wl or (each.flavors & placement.flavors and _stays(holder)):
                yield holder.wl, {name: amount * each.pods for name, amount in each.least.items()}
        for versions in nodes if self.clock.calm else ():
            for pod in state.pods_on(versions[0].name) if len(versions) == 1 else ():
                state.work += 1
                if wl.t - pod.t >= GRACE and not terminating(pod) and not mark(pod, "kueue.x-k8s.io/tas"):
                    yield pod, on_node(pod_requests(pod.object["spec"]))

    def _scattered(self, holder: Holder, placement: Placement) -> Iterator[Violation]:
        wl, name = holder.wl, placement.pod_set
        request = workload.pod_set(wl.object, name).get("topologyRequest") or {}
        if (level := request.get("required", "")) and len(spread := self._spread(holder, placement, level)) > 1:
            summary = f"{named(wl)} requires one {level}, yet its pods are in {len(spread)}:"
            yield self.violation(summary, _spread_line(wl, name, spread))
        for other in _grouped_with(holder, name) if level else ():
            if (theirs := self._spread(holder, other, level)).keys() != spread.keys():
                summary = f"{named(wl)} requires a group of pod sets in one {level}, yet they are apart:"
                yield self.violation(summary, _spread_line(wl, name, spread), _spread_line(wl, other.pod_set, theirs))
        single = {"topology": request.get("podSetSliceRequiredTopology"), "size": request.get("podSetSliceSize") or 1}
        for layer in request.get("podsetSliceRequiredTopologyConstraints") or [single]:
            level, size = layer["topology"], layer["size"]
            spread = self._spread(holder, placement, level) if level else Counter()
            if spread.total() % size == 0 and any(pods % size for pods in spread.values()):
                summary = f"{named(wl)} requires each slice of {size} pods in one {level}, yet one is split:"
                yield self.violation(summary, _spread_line(wl, name, spread))

    def _spread(self, holder: Holder, placement: Placement, level: str) -> Counter[tuple[str, ...]]:
        """The pods of the pod set in each domain of `level`. Racks of one name in two blocks are two domains."""
        cluster = holder.wl.cluster
        names = {each.object["spec"]["topologyName"] for each in self._flavors(holder.wl, placement)}
        topologies = (each.object for name in names for each in self.seen["Topology"].of(cluster, name))
        forms = {tuple(each["nodeLabel"] for each in topology["spec"]["levels"]) for topology in topologies}
        if len(forms) != 1 or level not in (levels := forms.pop()):
            raise Undecided("its Topology has just changed, or is outside the history")
        path = levels[: levels.index(level) + 1]
        spread: Counter[tuple[str, ...]] = Counter()
        for each in (each for each in holder.placements if each.pod_set == placement.pod_set):
            given = dict(zip(*each.domain, strict=True))
            nodes = () if given.keys() >= set(path) else itertools.chain(*self._nodes(cluster, each.domain))
            labels = [labels_of(node.object) for node in nodes] or [given]
            places = {tuple(one[key] for key in path) for one in labels if one.keys() >= set(path)}
            if len(places) != 1:
                raise Undecided("its nodes have just changed")
            spread[places.pop()] += each.pods
        return spread


def _grouped_with(holder: Holder, pod_set: str) -> list[Placement]:
    """One placement of each other pod set in its group."""

    def group(name: str) -> object:
        return dig(workload.pod_set(holder.wl.object, name), "topologyRequest", "podSetGroupName")

    others = {each.pod_set: each for each in holder.placements if each.pod_set != pod_set}
    return [each for name, each in others.items() if group(name) and group(name) == group(pod_set)]


def _how(user: Change) -> str:
    return max((by_pod_limit(each["template"]["spec"]) for each in user.object["spec"].get("podSets", ())), default="")


def _stays(holder: Holder) -> bool:
    """Whether all its pods surely keep their places."""
    status = holder.wl.object["status"]
    going = holder.leaving or terminating(holder.wl) or elastic(holder.wl)
    return not (going or status.get("reclaimablePods") or status.get("unhealthyNodes"))


def _spread_line(wl: Change, pod_set: str, spread: Counter[tuple[str, ...]]) -> Line:
    places = ", ".join(f"{pods} in {'/'.join(values)}" for values, pods in sorted(spread.items()))
    return wl.line(f"places pod set {pod_set}: {places}")
