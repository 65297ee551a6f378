"""How to ask a ClusterQueue for one of its flavors. Pure.

A job cannot name a flavor. It can only select and tolerate so that Kueue passes the others over.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from abeyance.backends import POD_IMAGE
from abeyance.history import Change, Obj, dig
from abeyance.systems.kueue.invariants.charges import charged
from abeyance.systems.kueue.invariants.model.matching import Labels, flavor_objection
from abeyance.systems.kueue.kinds.queues import node_labels
from abeyance.systems.queues.quotas import Declared, Units, declared, quantity

#: Kueue counts in 64 bits, and adds up a cohort's quotas.
_HUGE = 2**56
#: A pod set's count has 32.
_MOST_PODS = 2**30


@dataclass(frozen=True)
class Aim:
    queue: str
    flavor: Change
    #: The quotas that a Workload can ask for directly.
    quotas: dict[str, Declared]
    #: The resources that it cannot: Kueue's configuration drops or transforms them, or their amount is out of reach.
    left_out: list[str]
    #: The flavors of its resource group, in their order.
    group: list[Change]

    @property
    def name(self) -> str:
        return self.flavor.name

    @property
    def labels(self) -> Labels:
        return node_labels(self.flavor)

    @property
    def has_topology(self) -> bool:
        return _has_topology(self.flavor)

    @property
    def earlier(self) -> list[Change]:
        return self.group[: [each.name for each in self.group].index(self.name)]

    @property
    def nominal(self) -> Units:
        return self.askable({name: each.nominal for name, each in self.quotas.items()})

    def askable(self, amounts: Units) -> Units:
        """Without the zeros. Where pods are counted, nothing can be had without one."""
        return {} if amounts.get("pods") == 0 else {name: count for name, count in amounts.items() if count}

    def steering(self, node: Obj | None = None) -> Obj:
        """The part of a pod's spec that rules out as many other flavors as can be, and does not rule out `node`."""
        avoided: dict[str, list[str]] = defaultdict(list)
        allowed = {**dig(node, "metadata", "labels", default={}), **self.labels}
        for key, value in (label for other in self.group for label in node_labels(other).items()):
            if key not in self.labels and allowed.get(key) != value and value not in avoided[key]:
                avoided[key].append(value)
        rules = [{"key": key, "operator": "NotIn", "values": values} for key, values in avoided.items()]
        required = {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": rules}]}
        }
        taints = [*dig(self.flavor.object, "spec", "nodeTaints", default=()), *dig(node, "spec", "taints", default=())]
        tolerations = [
            {"key": key, "operator": "Equal", "value": value, "effect": effect}
            for key, value, effect in dict.fromkeys((e["key"], e.get("value", ""), e["effect"]) for e in taints)
        ]
        spec = {
            "nodeSelector": self.labels,
            "tolerations": tolerations,
            "affinity": rules and {"nodeAffinity": required},
        }
        return {key: value for key, value in spec.items() if value}

    def rivals(self, steering: Obj) -> list[str]:
        """The earlier flavors that such a pod may get too. They must be full before Kueue gives it this one."""
        alike = (each for each in self.earlier if _has_topology(each) == self.has_topology)
        return [each.name for each in alike if not flavor_objection(steering, each.object)]

    def pod_sets(self, amounts: Units, steering: Obj) -> list[Obj]:
        """One pod that asks for it all, and as many empty ones as make up a count of pods."""
        requests = {name: quantity(name, count) for name, count in amounts.items() if name != "pods"}
        placed = {"topologyRequest": {"unconstrained": True}} if self.has_topology else {}
        sets: list[tuple[str, int, Obj]] = [
            ("main", 1, {"requests": requests}),
            ("rest", amounts.get("pods", 1) - 1, {}),
        ]
        return [
            {"name": name, "count": count, "template": {"spec": _bare(resources) | steering}, **placed}
            for name, count, resources in sets
            if count
        ]


def aims_of(queue: Change, flavors: Mapping[str, Change], config: Obj) -> dict[str, Aim]:
    """By flavor, for a queue whose flavors all exist."""
    rules, quotas, found = config.get("resources") or {}, declared(queue.object), {}
    for group in dig(queue.object, "spec", "resourceGroups", default=()):
        members = [flavors[each["name"]] for each in group["flavors"]]
        for flavor in members:
            own = quotas[flavor.name]
            plain = {name: each for name, each in own.items() if _is_plain(name, each, rules)}
            if _has_topology(flavor):  # There Kueue v0.17.8 panics on the empty pods that would make up a count.
                plain.pop("pods", None)
            found[flavor.name] = Aim(queue.name, flavor, plain, [name for name in own if name not in plain], members)
    return found


def within_reach(resource: str, count: int) -> bool:
    return count < (_MOST_PODS if resource == "pods" else _HUGE)


def _is_plain(resource: str, quota: Declared, rules: Obj) -> bool:
    one = {resource: Fraction(1)}
    return within_reach(resource, quota.nominal) and charged(one, rules) == one


def _bare(resources: Obj) -> Obj:
    """No pod is ever made from it."""
    return {"restartPolicy": "Never", "containers": [{"name": "main", "image": POD_IMAGE, "resources": resources}]}


def _has_topology(flavor: Change) -> bool:
    return bool(dig(flavor.object, "spec", "topologyName"))
