"""Several flavors: which suits a job, and which it gets."""

from abeyance.history import Obj
from abeyance.systems.kueue.exploring.moves import preemption
from abeyance.systems.kueue.exploring.plots.waiting import blocked
from abeyance.systems.kueue.exploring.quotas import UNIT, Share
from abeyance.systems.kueue.exploring.site import Site
from abeyance.systems.kueue.exploring.sketch import Plot

ZONE, DISK = "abeyance.dev/zone", "abeyance.dev/disk"
TAINT = {"key": "abeyance.dev/spot", "value": "yes", "effect": "NoSchedule"}


def wish(site: Site, key: str, value: str, others: list[str]) -> Obj:
    """Part of a pod's spec that confines it to nodes where `key` is `value` and none of `others`."""
    if site.chance(0.35):
        site.uses("node-selector")
        return {"nodeSelector": {key: value}}
    site.uses("node-affinity")
    rules = [{"key": key, "operator": "In", "values": [value]}, {"key": key, "operator": "NotIn", "values": others}]
    terms = [{"matchExpressions": [site.pick(rules if others else rules[:1])]}]
    if site.chance(0.3):
        terms.insert(site.between(0, 1), {"matchExpressions": [{"key": key, "operator": "DoesNotExist"}]})
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    }


def toleration(site: Site) -> Obj:
    """One that fits `TAINT`, or now and then just fails to."""
    near = [TAINT | {"value": "no"}, TAINT | {"effect": "NoExecute"}]
    return site.pick(
        [TAINT, TAINT | {"operator": "Equal"}, {"key": TAINT["key"], "operator": "Exists"}, site.pick(near)]
    )


def _zones(site: Site, count: int) -> dict[str, str]:
    """Flavors by their zones, each with a node where the program may make one."""
    site.uses("flavors", "flavor-labels")
    zones = {}
    for zone in "abc"[:count]:
        spec: Obj = {"nodeLabels": {ZONE: zone}}
        if site.chance(0.3):
            site.uses("taints")
            spec |= site.pick([{"nodeTaints": [TAINT]}] * 2 + [{"nodeTaints": [TAINT], "tolerations": [TAINT]}])
        zones[zone] = site.flavor(**spec)
        if site.draw.fake_nodes:
            site.have(site.node({ZONE: zone, DISK: "fast"}))
    return zones


def matching(site: Site) -> Plot:
    """Jobs that suit only some of their queue's flavors."""
    zones = _zones(site, site.between(2, 3))
    flavors = [*zones.values(), *([site.flavor(nodeLabels={DISK: "fast"})] if site.chance(0.4) else [])]
    queue = site.queue({each: Share(site.between(1, 2)) for each in site.some(flavors, 4, 4)})
    for _ in range(site.between(3, 4)):
        zone, *others = site.some(list(zones), 3, 3)
        pod = wish(site, ZONE, zone, others) if site.chance(0.8) else {}
        if site.chance(0.4):
            pod["nodeSelector"] = pod.get("nodeSelector", {}) | {DISK: site.pick(["fast", "fast", "slow"])}
        if site.chance():
            pod["tolerations"] = [toleration(site)]
        site.submit(queue, 1, **pod)
        if site.chance():
            yield 0


def second_home(site: Site) -> Plot:
    """A job is evicted from one flavor, and can come back only in another."""
    site.uses("flavors", "flavor-labels", "preempt-in-queue")
    first, second = (site.flavor(nodeLabels={ZONE: zone}, tolerations=[TAINT | {"value": zone}]) for zone in "ab")
    for zone in "ab" if site.draw.fake_nodes else ():
        site.have(site.node({ZONE: zone}))
    queue = site.queue({first: Share(2), second: Share(2)}, preemption={"withinClusterQueue": "LowerPriority"})
    own: Obj = site.pick([{}, {"nodeSelector": {"kubernetes.io/os": "linux"}}, {"tolerations": [TAINT]}])
    site.submit(queue, 2, shape=None if site.kinds else site.pick(["", "parallel"]), **own)
    yield 0
    site.submit(queue, site.between(1, 2), 1, **wish(site, ZONE, "a", ["b"]))


def fungibility(site: Site) -> Plot:
    """In each flavor a job could fit, borrow, preempt or do none of these."""
    site.uses("flavors", "fungibility", "cohorts")
    flavors = [site.flavor(nodeLabels={ZONE: zone}) for zone in "abc"[: site.between(2, 3)]]
    ways = [site.pick(["borrow", "borrow", "preempt", "preempt", "fit", "none"]) for _ in flavors[1:]]
    ways.append(site.pick(["fit", "fit", "borrow", "preempt"]))
    rules = {key: site.pick(["MayStopSearch", "TryNextFlavor"]) for key in ("whenCanBorrow", "whenCanPreempt")}
    if "MayStopSearch" not in rules.values() and site.chance():
        rules["preference"] = site.pick(["BorrowingOverPreemption", "PreemptionOverBorrowing"])
    lent = {flavor: Share(int(way == "borrow")) for flavor, way in zip(flavors, ways, strict=True)}
    own = {flavor: Share(int(way in ("fit", "preempt"))) for flavor, way in zip(flavors, ways, strict=True)}
    policy = preemption(site) | {"withinClusterQueue": "LowerPriority"}
    site.queue(lent, cohort := site.name("cohort"))
    queue = site.queue(own, cohort, flavorFungibility=rules, preemption=policy)
    for zone, way in zip("abc", ways, strict=False):
        if way == "preempt":
            site.submit(queue, 1, nodeSelector={ZONE: zone})
    for _ in range(2):
        yield 0
        site.submit(queue, 1, 1)


def flavor_yields(site: Site) -> Plot:
    """A job waits until the only flavor is edited to suit it."""
    site.uses("edit-flavor")
    tainted = site.chance()
    flavor = site.flavor(**({"nodeTaints": [TAINT]} if tainted else {"nodeLabels": {ZONE: "a"}}))
    yield from blocked(site, site.queue({flavor: Share(1)}), 1, **({} if tainted else wish(site, ZONE, "b", ["a"])))
    edit: Obj = site.pick([{"nodeTaints": None}, {"tolerations": [TAINT]}]) if tainted else {"nodeLabels": {ZONE: "b"}}
    site.edit(f"ResourceFlavor/{flavor}", **edit)


def pod_sets(site: Site) -> Plot:
    """Workloads whose pod sets fit one by one, but perhaps not together."""
    queue = site.queue({site.flavor(): Share(2) for _ in range(site.between(1, 2))})
    huge = 2**63 - 1 if site.resource == "cpu" else 2**43 - 1
    for _ in range(site.between(2, 3)):
        sizes = [(site.pick([0, 1, 1, 1, 2]), UNIT * site.between(1, 2)) for _ in range(site.between(2, 3))]
        site.workload(queue, [(1, UNIT), (1, huge)] if site.chance(0.2) else sizes)
        yield 0
    site.end(site.jobs[0])
