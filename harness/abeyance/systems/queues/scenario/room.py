"""Nodes that keep a question about quota from being one about capacity."""

from collections import Counter
from collections.abc import Iterable

from abeyance.backends.local.nodes import usable
from abeyance.history import dig
from abeyance.systems.kueue.invariants.model.placements import HOSTNAME
from abeyance.systems.queues.aims import Aim, within_reach
from abeyance.systems.queues.quotas import declared, quantity
from abeyance.systems.queues.scenario.bench import Bench


def make_room(bench: Bench, aims: Iterable[Aim]) -> None:
    """Under a topology, Kueue gives quota only where nodes have room. So each such flavor gets one that has."""
    flavors = {aim.name: aim for aim in aims if aim.has_topology}
    total = Counter({"pods": 1_000_000})
    for holder in (*bench.all("ClusterQueue"), *bench.all("Cohort")) if flavors else ():
        for resources in declared(holder.object).values():
            total.update(
                {name: 2 * each.nominal + 1 for name, each in resources.items() if within_reach(name, each.nominal)}
            )
    room = {name: quantity(name, count) for name, count in total.items()}
    names = []
    for number, aim in enumerate(flavors.values()):
        name = bench.cluster.unique(f"room-{number}")
        topology = bench.get("Topology", aim.flavor.object["spec"]["topologyName"])
        # Kueue takes a rack that has the name of its node for that node, and then finds no room in it.
        levels = {each["nodeLabel"]: f"{name}-domain" for each in dig(topology, "spec", "levels", default=())}
        labels = {**levels, HOSTNAME: name, **aim.labels}
        node = {"metadata": {"name": name, "labels": labels}, "status": {"capacity": room, "allocatable": room}}
        names.append(bench.cluster.create({"apiVersion": "v1", "kind": "Node", **node}).name)
    if names:
        bench.require(
            "the nodes with room are ready", lambda: all(usable(bench.get("Node", each) or {}) for each in names)
        )
