"""The ways in which a ClusterQueue's flavors could be assigned to a Workload."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, dig
from abeyance.judge.requests import Amounts
from abeyance.systems.kueue.invariants.model.answer import Answer, Undecided, cannot
from abeyance.systems.kueue.invariants.model.cohorts import Need
from abeyance.systems.kueue.invariants.model.demand import Demand
from abeyance.systems.kueue.invariants.model.matching import flavor_objection
from abeyance.systems.kueue.invariants.model.nodes import levels
from abeyance.systems.kueue.invariants.model.placements import asks_for_topology
from abeyance.systems.kueue.invariants.model.standing import check_controllers, flavor_names
from abeyance.systems.kueue.invariants.model.state import State
from abeyance.systems.kueue.invariants.quotas import Pool

_MOST_WAYS = 256


class Choice(NamedTuple):
    """A flavor for what one pod set needs of one resource group."""

    demand: Demand
    flavor: Change
    amounts: Amounts
    #: Whether the pods must also fit the nodes of the flavor's topology.
    on_nodes: bool


#: One choice for each pod set and resource group, in the order in which Kueue makes them.
Way = tuple[Choice, ...]


def ways(state: State, queue: Change, demands: list[Demand]) -> list[Way] | Answer:
    """Every way, or why there is none. Raises Undecided."""
    groups = dig(queue.object, "spec", "resourceGroups", default=())
    covered = [_resources(group) for group in groups]
    flavors = {name: flavor for name in flavor_names(queue) if (flavor := state.get("ResourceFlavor", name))}
    with_topology = [bool(levels(state, each)) for each in flavors.values()]
    slots = []
    for demand in demands:
        total = {name: amount * demand.pods for name, amount in demand.charged.items()}
        if any("pods" in each for each in covered):
            total["pods"] = Fraction(demand.pods)
        for name, amount in total.items():
            if amount and not any(name in each for each in covered):
                return cannot(f"{queue.subject} has no quota for {name}")
        on_nodes = asks_for_topology(demand.pod_set) or (any(with_topology) and all(with_topology))
        asked = [(group, names & total.keys()) for group, names in zip(groups, covered, strict=True)]
        asked = [(group, names) for group, names in asked if names]
        if on_nodes:
            _check_placeable(state, queue, len(asked))
        for group, names in asked:
            offered = [flavors[each["name"]] for each in group["flavors"]]
            objections = [(each, _objection(state, demand, each, on_nodes=on_nodes)) for each in offered]
            if not (usable := [each for each, objection in objections if not objection]):
                return cannot("; ".join(f"flavor {each.name} {objection}" for each, objection in objections))
            share = {name: total[name] for name in sorted(names)}
            slots.append([Choice(demand, each, share, on_nodes) for each in usable])
    if math.prod(map(len, slots)) > _MOST_WAYS:
        raise Undecided("its flavors can be assigned in too many ways")
    return list(itertools.product(*slots))


def need(choices: Iterable[Choice]) -> Need:
    total: dict[Pool, Fraction] = defaultdict(Fraction)
    for choice in choices:
        for name, amount in choice.amounts.items():
            if amount:
                total[choice.flavor.name, name] += amount
    return dict(total)


def _resources(group: dict[str, list[dict[str, object]]]) -> set[str]:
    return {each["name"] for flavor in group["flavors"] for each in dig(flavor, "resources", default=())}


def _check_placeable(state: State, queue: Change, groups: int) -> None:
    if groups != 1:
        raise Undecided("under a topology, it asks of several resource groups or of none")
    if any(each.startswith("kueue.x-k8s.io/") for each in check_controllers(state, queue)):
        raise Undecided("an admission check may put off its topology assignment")


def _objection(state: State, demand: Demand, flavor: Change, *, on_nodes: bool) -> str:
    names = levels(state, flavor)
    if on_nodes != bool(names):
        return "has no topology" if on_nodes else "is only for pods that ask for a topology"
    request = demand.pod_set.get("topologyRequest") or {}
    if (level := request.get("required") or request.get("preferred")) and level not in names:
        return f"has no topology level {level}"
    return flavor_objection(demand.pod, flavor.object)
