"""Whether pods fit the nodes of a topology."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, dig
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.demand import Demand
from abeyance.systems.kueue.invariants.model.matching import labels_of, node_objection, supply_objection
from abeyance.systems.kueue.invariants.model.placements import HOSTNAME, Domain, on_node
from abeyance.systems.kueue.invariants.model.standing import flavor_names
from abeyance.systems.kueue.invariants.model.state import Holder, State


class _Leaf(NamedTuple):
    """A domain of the lowest level."""

    values: tuple[str, ...]
    nodes: list[Change]
    free: Amounts


def levels(state: State, flavor: Change) -> tuple[str, ...]:
    """The node labels of the flavor's topology, from the widest. Empty if it has none."""
    topology = state.get("Topology", dig(flavor.object, "spec", "topologyName", default=""))
    return tuple(each["nodeLabel"] for each in dig(topology and topology.object, "spec", "levels", default=()))


def queues_on_nodes(state: State) -> set[str]:
    """The ClusterQueues that have a flavor with a topology."""

    def compute() -> set[str]:
        placing = {each.name for each in state.all("ResourceFlavor") if levels(state, each)}
        return {each.name for each in state.all("ClusterQueue") if placing.intersection(flavor_names(each))}

    return state.lasting("queues on nodes", compute)


def crowding(
    state: State, flavor: Change, demand: Demand, *, beside: Sequence[Demand] = (), gone: Collection[Holder] = ()
) -> str:
    """Why the pods find no room once `gone` have left, wherever the pod sets `beside` are put; or the empty string."""
    if not state.recorded("Node"):
        raise Undecided("Nodes are not recorded")
    names, required = levels(state, flavor), dig(demand.pod_set, "topologyRequest", "required")
    depth = names.index(required) + 1 if required else 0
    leaves = state.memo(("leaves", flavor.name, frozenset(gone)), lambda: _leaves(state, flavor, gone))
    room: Counter[tuple[str, ...]] = Counter()
    objections = []
    for leaf in leaves:
        state.work += 1
        if objection := next(
            filter(None, (node_objection(demand.pod, flavor.object, n.object) for n in leaf.nodes)), ""
        ):
            if names[-1] != HOSTNAME:
                raise Undecided("its topology does not reach single nodes, and not all of them suit it")
            objections.append(f"node {leaf.nodes[0].name} {objection}")
            continue
        free = dict(leaf.free)
        for other in beside:
            _take(free, on_node(other.requests), min(other.pods, _pods_fitting(leaf.free, other)))
        room[leaf.values[:depth]] += _pods_fitting(free, demand)
    if (most := max(room.values(), default=0)) >= demand.pods:
        return ""
    if not room:
        return f"no ready node of flavor {flavor.name} suits it" + (f" ({objections[0]})" if objections else "")
    where = f" within one {required}" if required else ""
    return f"the nodes of flavor {flavor.name} have room for {most} of its {demand.pods} pods{where}"


def _pods_fitting(free: Amounts, demand: Demand) -> int:
    return max(0, min(free.get(name, 0) // amount for name, amount in on_node(demand.requests).items()))


def _take(free: Amounts, each: Amounts, pods: int) -> None:
    for name, amount in each.items():
        free[name] = free.get(name, Fraction(0)) - amount * pods


def _leaves(state: State, flavor: Change, gone: Collection[Holder]) -> list[_Leaf]:
    names, groups = levels(state, flavor), defaultdict(list)
    for node in state.all("Node"):
        state.work += 1
        if (domain := _domain(node, names)) and not supply_objection(node.object, flavor.object):
            groups[domain.values].append(node)
    leaves = []
    for values, nodes in groups.items():
        free: Amounts = {}
        for node in nodes:
            _take(free, amounts(dig(node.object, "status", "allocatable")), -1)
            for pod in state.pods_on(node.name):
                state.work += 1
                _take(free, on_node(pod_requests(pod.object["spec"])), 1)
        # Another flavor's assignment may be to a wider domain, and its pods may then be on any node of that.
        for domain in filter(None, {_domain(node, each) for node in nodes for each in state.placed}):
            for holder, placement in state.placed_in(domain):
                if holder not in gone:
                    _take(free, placement.most, placement.pods)
        leaves.append(_Leaf(values, nodes, free))
    return leaves


def _domain(node: Change, names: tuple[str, ...]) -> Domain | None:
    labels = labels_of(node.object)
    return Domain(names, tuple(labels[name] for name in names)) if all(name in labels for name in names) else None
