"""What each ClusterQueue can still get, by Kueue's documentation. Pure.

It keeps running totals, so that an answer costs as much as the cohort tree is deep, however wide it is. Amounts are
whole numbers of the smallest unit that Kueue counts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, Obj, dig
from abeyance.judge.quantity import parse_quantity
from abeyance.systems.kueue.invariants.quotas import Node, Pool, parent
from abeyance.systems.kueue.saved.words import amount

#: By resource.
Units = dict[str, int]


def units(resource: str, quantity: str | int | Fraction) -> int:
    value = quantity if isinstance(quantity, Fraction) else parse_quantity(quantity)
    return math.ceil(value * _per_one(resource))


def quantity(resource: str, count: int) -> str:
    return amount(Fraction(count, _per_one(resource)))


def _per_one(resource: str) -> int:
    return 1000 if resource == "cpu" else 1


class Declared(NamedTuple):
    nominal: int = 0
    borrowing: int | None = None
    lending: int | None = None


def declared(holder: Obj) -> dict[str, dict[str, Declared]]:
    """The quotas of a ClusterQueue or a Cohort, by flavor and resource."""

    def of(each: Obj) -> Declared:
        limits = (each.get("borrowingLimit"), each.get("lendingLimit"))
        borrowing, lending = (None if limit is None else units(each["name"], limit) for limit in limits)
        return Declared(units(each["name"], each["nominalQuota"]), borrowing, lending)

    groups = dig(holder, "spec", "resourceGroups", default=())
    return {f["name"]: {each["name"]: of(each) for each in f["resources"]} for g in groups for f in g["flavors"]}


class Quotas:
    def __init__(self, holders: Iterable[Change]) -> None:
        """`holders` are the Cohorts, and the ClusterQueues that lend. One that is under a cycle is left out."""
        named = {(each.kind, each.name): each for each in holders}
        self._declared: dict[tuple[Node, Pool], Declared] = {}
        #: From each holder to the root of its tree.
        self._paths: dict[Node, list[Node]] = {}
        self._owned, self._drawn = Counter[tuple[Node, Pool]](), Counter[tuple[Node, Pool]]()
        pools: dict[Node, set[Pool]] = defaultdict(set)
        for node, holder in named.items():
            path = [node]
            while (above := parent(named.get(path[-1]))) and ("Cohort", above) not in path:
                path.append(("Cohort", above))
            if not above:
                self._paths |= {each: path[at:] for at, each in enumerate(path)}
            for flavor, resources in declared(holder.object).items():
                for resource, each in resources.items():
                    self._declared[node, (flavor, resource)] = each
                    self._owned[node, (flavor, resource)] = each.nominal
                    pools[node].add((flavor, resource))
        for node, *elders in sorted(self._paths.values(), key=len, reverse=True):
            for pool in pools[node] if elders else ():
                self._owned[elders[0], pool] += self._owned[node, pool] - self._kept(node, pool)
                pools[elders[0]].add(pool)

    def root(self, queue: str) -> Node:
        return self._paths["ClusterQueue", queue][-1]

    def left(self, queue: str, pool: Pool) -> int:
        root, *below = reversed(self._paths["ClusterQueue", queue])
        left = self._owned[root, pool] - self._drawn[root, pool]
        for node in below:
            drawn, limit = self._drawn[node, pool], self._declared.get((node, pool), Declared()).borrowing
            left += max(0, self._kept(node, pool) - drawn)
            left = left if limit is None else min(left, self._owned[node, pool] + limit - drawn)
        return max(0, left)

    def draw(self, queue: str, flavor: str, amounts: Mapping[str, int], *, back: bool = False) -> None:
        """Count the amounts as in use, or with `back` as returned."""
        for resource, count in amounts.items():
            pool, change = (flavor, resource), -count if back else count
            for node in self._paths["ClusterQueue", queue]:
                beyond = self._drawn[node, pool] - self._kept(node, pool)
                self._drawn[node, pool] += change
                change = max(0, beyond + change) - max(0, beyond)

    def _kept(self, node: Node, pool: Pool) -> int:
        """What it does not lend."""
        lending = self._declared.get((node, pool), Declared()).lending
        return 0 if lending is None else max(0, self._owned[node, pool] - lending)
