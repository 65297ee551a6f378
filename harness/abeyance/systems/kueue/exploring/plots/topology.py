"""Racks of small nodes that fill, come, go and change."""

import json
from dataclasses import dataclass
from typing import Any

from abeyance.history import Obj
from abeyance.systems.kueue.exploring.plots.flavors import TAINT, toleration, wish
from abeyance.systems.kueue.exploring.quotas import UNIT, Member, Share
from abeyance.systems.kueue.exploring.site import HOST, OWN_NODES, PREFIX, Site, Work
from abeyance.systems.kueue.exploring.sketch import KNOWN, TICK, Plot
from abeyance.systems.kueue.scenario.queues import kueue_object

BLOCK, RACK = "abeyance.dev/block", "abeyance.dev/rack"
_POOL = {"abeyance.dev/pool": "racked"}
_DRAIN = {"key": "abeyance.dev/drain", "effect": "NoExecute"}


@dataclass
class _Hall:
    queue: Member
    levels: list[str]
    #: Each node's units, by rack.
    racks: dict[str, list[int]]
    nodes: list[str]


def _node(site: Site, rack: str, units: int, **spec: Any) -> Obj:
    return site.node(_POOL | {BLOCK: "one" if rack < "c" else "two", RACK: rack}, units, **spec)


def _hall(site: Site, racks: dict[str, list[int]], *, to_hosts: bool = False, pods: int = 110, **spec: Any) -> _Hall:
    site.uses("topology")
    levels = site.pick([[RACK, HOST], [RACK, HOST], [BLOCK, RACK, HOST], *([] if to_hosts else [[BLOCK, RACK]])])
    nodes = [_node(site, rack, units, pods=pods) for rack, sizes in racks.items() for units in sizes]
    for node in nodes:
        site.have(node)
    site.have(kueue_object("Topology", name := site.name("topology"), levels=[{"nodeLabel": each} for each in levels]))
    flavor = site.flavor(nodeLabels=OWN_NODES | _POOL, topologyName=name)
    return _Hall(site.queue({flavor: Share(20)}, **spec), levels, racks, [each["metadata"]["name"] for each in nodes])


def _racks(site: Site) -> dict[str, list[int]]:
    return {rack: [site.between(1, 2) for _ in range(site.between(1, 2))] for rack in "abc"[: site.pick([1, 2, 2, 3])]}


def _request(site: Site, hall: _Hall, pods: int) -> dict[str, str]:
    asked = site.pick([{"required-topology": RACK}] * 3 + [{"preferred-topology": site.pick(hall.levels)}] * 2 + [{}])
    if site.chance(0.2):
        asked = site.pick([{"required-topology": site.pick(hall.levels)}, {"unconstrained-topology": "true"}])
    elif pods > 1 and site.chance(0.25):
        site.uses("slices")
        asked = site.pick([{}, {"preferred-topology": hall.levels[0]}])
        asked |= {"slice-required-topology": hall.levels[-1], "slice-size": "2"}
    return {f"{PREFIX}podset-{key}": value for key, value in asked.items()}


def _place(site: Site, hall: _Hall, pods: int, priority: int = 0, **pod: Any) -> Work:
    """A job whose pods take a unit each."""
    request = _request(site, hall, pods)
    if pods > 1 and site.chance(0.4):
        site.uses(pod.setdefault("shape", "indexed") or "parallel")
    return site.submit(hall.queue, pods, priority, pods=pods, annotations=request, **pod)


def filling(site: Site) -> Plot:
    """Jobs as large as a rack, or a pod larger, until the nodes are full; then one leaves."""
    preempts = site.chance(0.4)
    site.uses(*(["preempt-in-queue"] if preempts else []))
    hall = _hall(site, _racks(site), preemption={"withinClusterQueue": "LowerPriority"} if preempts else None)
    for turn in range(3):
        rack = site.pick(list(hall.racks))
        pod = wish(site, RACK, rack, [each for each in hall.racks if each != rack]) if site.chance(0.25) else {}
        _place(site, hall, min(4, max(1, sum(hall.racks[rack]) + site.pick([-1, 0, 0, 1]))), turn * preempts, **pod)
        yield TICK if turn == 2 else 0
    site.end(site.jobs[0])


def unusable_node(site: Site) -> Plot:
    """The node that a job needs is missing, cordoned, tainted or too small, until it is put right."""
    hall = _hall(site, {"a": [1] * site.between(0, 1)}, to_hosts=True)
    fault = site.pick(["taints", "taints", "cordon", "node-comes", "node-labels", "node-grows"])
    site.uses(fault)
    spec: Obj = {"taints": [TAINT]} if fault == "taints" else {"unschedulable": True} if fault == "cordon" else {}
    node = _node(site, "a", 0 if fault == "node-grows" else 1, **spec)
    target, pods = f"Node/{node['metadata']['name']}", len(hall.nodes) + 1
    if fault == "node-labels":
        node["metadata"]["labels"] |= dict.fromkeys(_POOL, "spare")
    if fault != "node-comes":
        site.have(node)
    pod: Obj = {"tolerations": [toleration(site)]} if fault == "taints" and site.chance(0.3) else {}
    site.submit(hall.queue, pods, pods=pods, annotations={PREFIX + "podset-required-topology": RACK}, **pod)
    yield TICK
    if fault == "node-comes":
        site.do("create", node)
    elif fault == "node-grows":
        site.do("patch", target, {"status": dict.fromkeys(node["status"], site.amount(1))}, status=True)
    else:
        site.do("patch", target, {"spec": dict.fromkeys(spec)} if spec else {"metadata": {"labels": _POOL}})


def failing_node(site: Site) -> Plot:
    """A node under a running job goes or is tainted. There may be another, and the job may not mind."""
    checks = [{"name": site.check()}] if site.chance(0.5) else []
    strategy = {"admissionChecks": checks} if checks else None
    hall = _hall(site, {"a": [1] * (pods := site.between(1, 2))}, to_hosts=True, admissionChecksStrategy=strategy)
    tolerant, tolerations = site.pick(["", "", "pod", "check"]), [_DRAIN | {"operator": "Exists"}]
    pod: Obj = {"tolerations": tolerations} if tolerant == "pod" else {}
    work = _place(site, hall, pods, shape="", spec={"backoffLimit": 3}, **pod)
    yield 0
    if checks:
        site.uses("checks")
        updates = {"podSetUpdates": [{"name": "main", "tolerations": tolerations}]} if tolerant == "check" else {}
        site.do("answer", work.target, "Ready", **updates)
    if site.chance():
        site.do("create", _node(site, site.pick("aab"), 1))
    yield 0
    target = f"Node/{site.pick(hall.nodes)}"
    if tolerant or site.chance(0.3):
        site.uses("taints")
        site.edit(target, taints=[_DRAIN])
    else:
        site.uses("node-goes")
        site.do("lose_node", target)
    yield TICK
    if checks and site.chance(0.7):
        site.do("answer", work.target, "Retry")
    else:
        _place(site, hall, 1)


def squatter(site: Site) -> Plot:
    """A pod that Kueue does not queue takes a node's room."""
    site.uses("unqueued-pod")
    hall = _hall(site, {"a": [2]}, to_hosts=True)
    spec = site.template(UNIT, "", nodeSelector=_POOL)["spec"]
    site.do("create", {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "squatter"}, "spec": spec})
    yield site.pick([0, KNOWN, KNOWN])
    if early := site.chance(0.4):
        site.do(site.pick(["finish", "delete"]), "Pod/squatter")
        yield TICK
    _place(site, hall, 2)
    yield TICK
    if not early:
        _place(site, hall, 1)


def crowded_sets(site: Site) -> Plot:
    """Workloads of several pod sets, on nodes that take few pods."""
    hall = _hall(site, {"a": [4] * site.between(1, 2)}, pods=site.between(1, 2))
    for _ in range(2):
        request = site.pick([{"required": RACK}, {"preferred": RACK}, {"unconstrained": True}])
        site.workload(hall.queue, [(1, UNIT), (site.between(0, 2), UNIT)], topologyRequest=request)
        yield 0
    site.end(site.jobs[0])


def teams(site: Site) -> Plot:
    """Leaders with their workers, as large as a rack or a pod larger; then a node goes, or a team."""
    site.uses("pod-set-groups")
    hall = _hall(site, _racks(site), to_hosts=True)
    for _ in range(2):
        request = {site.pick(["required", "required", "preferred"]): RACK, "podSetGroupName": "team"}
        workers = max(1, sum(site.pick(list(hall.racks.values()))) - site.pick([0, 1, 1, 2]))
        site.workload(hall.queue, [(1, UNIT), (workers, UNIT)], topologyRequest=request)
        yield 0
    if site.chance():
        site.uses("node-goes")
        site.do("lose_node", f"Node/{site.pick(hall.nodes)}")
        yield TICK
    site.end(site.jobs[0])


def layers(site: Site) -> Plot:
    """Jobs that want slices of a rack made of slices of a node, on nodes with odd amounts of room."""
    site.uses("slices", "slice-layers")
    hall = _hall(site, {rack: [site.between(1, 4) for _ in range(2)] for rack in "ab"}, to_hosts=True)
    for _ in range(2):
        outer, inner = site.pick([(4, 2), (2, 1), (2, 2)])
        wanted = json.dumps([{"topology": RACK, "size": outer}, {"topology": HOST, "size": inner}])
        marks = {PREFIX + "podset-slice-required-topology-constraints": wanted}
        site.submit(hall.queue, 4, pods=4, shape=site.pick(["", "indexed"]), annotations=marks)
        yield 0
    site.end(site.jobs[0])
