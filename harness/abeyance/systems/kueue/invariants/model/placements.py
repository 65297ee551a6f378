"""Reading topology requests and assignments."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Obj, dig
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.kinds import workload

HOSTNAME = "kubernetes.io/hostname"

_ASKING = ("required", "preferred", "unconstrained", "podSetSliceRequiredTopology")


class Domain(NamedTuple):
    """The nodes whose labels `levels` have these `values`."""

    levels: tuple[str, ...]
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"node {self.values[-1]}" if self.levels[-1] == HOSTNAME else f"domain {'/'.join(self.values)}"


class Placement(NamedTuple):
    """The pods of one pod set in one domain."""

    pod_set: str
    flavors: frozenset[str]
    domain: Domain
    pods: int
    #: What each asks of its node at least, and at most: defaults that its template lacks show only in the quota.
    least: Amounts
    most: Amounts


def asks_for_topology(pod_set: Obj) -> bool:
    return any(dig(pod_set, "topologyRequest", field) is not None for field in _ASKING)


def on_node(requests: Amounts) -> Amounts:
    """What a pod takes of its node, its slot included."""
    return {name: amount for name, amount in requests.items() if amount > 0} | {"pods": Fraction(1)}


def placements(wl: Obj) -> list[Placement]:
    found = []
    for assignment in workload.assignments(wl):
        if not (topology := assignment.get("topologyAssignment")):
            continue
        name, flavors = assignment["name"], frozenset(dig(assignment, "flavors", default={}).values())
        least = on_node(pod_requests(workload.pod_spec(wl, name)))
        size = workload.pods_assigned(wl, assignment) or 1
        charged = amounts(assignment.get("resourceUsage"))
        most = least | {key: max(total / size, least.get(key, Fraction(0))) for key, total in charged.items()}
        found += [Placement(name, flavors, domain, pods, least, most) for domain, pods in _domains(topology)]
    return found


def _domains(topology: Obj) -> Iterator[tuple[Domain, int]]:
    levels = tuple(topology["levels"])
    for part in topology.get("slices") or ():
        counts = part["podCounts"]
        for index in range(part["domainCount"]):
            values = tuple(_value(each, index) for each in part["valuesPerLevel"])
            yield Domain(levels, values), counts["individual"][index] if "individual" in counts else counts["universal"]


def _value(level: Obj, index: int) -> str:
    if not (each := level.get("individual")):
        return str(level["universal"])
    return f"{each.get('prefix', '')}{each['roots'][index]}{each.get('suffix', '')}"
