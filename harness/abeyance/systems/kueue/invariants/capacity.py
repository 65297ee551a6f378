"""No reservation overdraws a ClusterQueue or a cohort. Lowering quota evicts nothing, so only new ones are judged."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from abeyance.history import Change, Header, Line, Violation, World
from abeyance.judge.quantity import format_quantity
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.invariants.quotas import Balance, Ledger, Limits, Node, Pool, parent, quota
from abeyance.systems.kueue.kinds import workload

#: With more believable forms of one cohort tree than this, a reservation is left unjudged.
_MOST_TREES = 256
_MOST_HOLDERS_SHOWN = 8


class _QuotaChecker(Checker):
    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.ledger = Ledger(world, self.clock)

    def reservations(self, wl: Change, queues: list[str], pool: Pool) -> list[Line]:
        holders = [(*each, queue) for queue in queues for each in self.ledger.holders(wl.cluster, queue, pool)]
        holders.sort(key=lambda each: each[0].rv)
        return [
            holder.line(f"{'reserved' if holder is wl else 'holds'} {_amount(amount, pool)} in {queue}")
            for holder, amount, queue in holders[-_MOST_HOLDERS_SHOWN:]
        ]


class ReservationWithinQuota(_QuotaChecker):
    id = "reservation-within-quota"
    claim = "a ClusterQueue reserves no more than its nominal quota plus its borrowing limit"
    source = f"{DOCS}/concepts/cluster_queue/#borrowinglimit"
    exceptions = (
        "Reservations made before quota was lowered. Finished and deactivated Workloads, reclaimable pods, replaced "
        "slices, the parents of variants and negative amounts hold nothing."
    )
    watches = frozenset({"Workload", "ClusterQueue"})
    remembers = frozenset({"ClusterQueue"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Workload":
            self.ledger.record(change, before)
        if not newly_reserved(change, before) or not (queues := self.cluster_queues(change)):
            return
        self.count(change)
        queue = queues[0]
        for pool in self.ledger.held(change):
            used = self.ledger.used(change.cluster, queue.name, pool)
            ceilings = [_ceiling(each, pool) for each in queues]
            if all(each is not None and used > each for each in ceilings) and self.first(queue, str(pool)):
                yield self.violation(
                    f"{named(queue)} reserved {_amount(used, pool)}, over its quota:",
                    queue.line(f"allows {_amount(ceilings[0] or Fraction(0), pool)}"),
                    *self.reservations(change, [queue.name], pool),
                )
                return


def _ceiling(queue: Change, pool: Pool) -> Fraction | None:
    declared = quota(queue, pool) or Limits(borrowing=Fraction(0))
    if not parent(queue):
        return declared.nominal
    return None if declared.borrowing is None else declared.nominal + declared.borrowing


class _Overdraft(NamedTuple):
    cohort: str
    used: Fraction
    allowed: Fraction


class _Tree:
    """One believable form of a cohort tree, for one pool."""

    def __init__(self, nodes: dict[Node, Change | None], pool: Pool, ledger: Ledger, cluster: str) -> None:
        self._nodes, self._pool, self._ledger, self._cluster = nodes, pool, ledger, cluster
        self._members: dict[Node, list[Node]] = defaultdict(list)
        for node, holder in nodes.items():
            self._members["Cohort", parent(holder)].append(node)

    def overdraft(self, node: Node) -> _Overdraft | None:
        """The first cohort above `node` that its usage reaches and overdraws."""
        path = [node]
        while name := parent(self._nodes[path[-1]]):
            if ("Cohort", name) in path:
                return None  # A cycle has no pool to measure against.
            path.append(("Cohort", name))
        for member, cohort in itertools.pairwise(path):
            below = self._balance(member)
            if below.drawn <= below.kept:
                return None
            balance, holder = self._balance(cohort), self._nodes[cohort]
            limit = (quota(holder, self._pool) or Limits()).borrowing if parent(holder) else 0
            if limit is not None and balance.drawn > balance.owned + limit:
                return _Overdraft(cohort[1], balance.drawn, balance.owned + limit)
        return None

    def _balance(self, node: Node) -> Balance:
        used = self._ledger.used(self._cluster, node[1], self._pool) if node[0] == "ClusterQueue" else Fraction(0)
        declared = quota(self._nodes[node], self._pool) or Limits()
        return Balance.of(declared, used, list(map(self._balance, self._members[node])))


class CohortWithinPool(_QuotaChecker):
    """A new reservation fits every cohort above it, given their own quota and all borrowing and lending limits."""

    id = "cohort-within-pool"
    claim = "a cohort's members draw no more than it owns, is lent and may borrow"
    source = f"{DOCS}/concepts/cohort/"
    exceptions = (
        "As for `reservation-within-quota`. A tree with a cycle, or with so many recent edits that Kueue may see it "
        "in over 256 ways."
    )
    watches = frozenset({"Workload", "ClusterQueue", "Cohort"})
    remembers = frozenset({"ClusterQueue", "Cohort"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Who has named each cohort as its parent, by cluster and cohort. Pruned as it is read.
        self._members: dict[tuple[str, str], set[Node]] = defaultdict(set)

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind != "Workload":
            if parent(change):
                self._members[change.cluster, parent(change)].add((change.kind, change.name))
            return
        self.ledger.record(change, before)
        if not newly_reserved(change, before) or not any(map(parent, queues := self.cluster_queues(change))):
            return
        start = "ClusterQueue", workload.reserving_queue(change.object)
        states = self._relatives(change, start)
        if math.prod(map(len, states.values())) > _MOST_TREES:
            return
        self.count(change)
        for pool in self.ledger.held(change):
            forms = (dict(zip(states, form, strict=True)) for form in itertools.product(*states.values()))
            overdrafts = (_Tree(form, pool, self.ledger, change.cluster).overdraft(start) for form in forms)
            present = next(overdrafts)
            if present and all(overdrafts) and self.first(queues[0], str(pool)):
                yield self.violation(
                    f"Cohort {present.cohort} (cluster {change.cluster}) can give "
                    f"{_amount(present.allowed, pool)}, yet its members drew {format_quantity(present.used)}:",
                    *(each[0].line(_terms(each[0], pool)) for each in states.values() if each[0]),
                    *self.reservations(change, [name for kind, name in states if kind == "ClusterQueue"], pool),
                )
                return

    def _relatives(self, wl: Change, start: Node) -> dict[Node, list[Change | None]]:
        """The believable states of every node that may share a tree with `start`."""
        found: dict[Node, list[Change | None]] = {}
        waiting = [start]
        while waiting:
            if (node := waiting.pop()) in found:
                continue
            found[node] = self._states(wl, node)
            waiting += [("Cohort", name) for name in map(parent, found[node]) if name]
            if node[0] == "Cohort":
                members = self._members[wl.cluster, node[1]]
                members -= {each for each in members if not self.seen[each[0]].of(wl.cluster, each[1])}
                waiting += sorted(members)
        return found

    def _states(self, wl: Change, node: Node) -> list[Change | None]:
        states = self.seen[node[0]].states(wl.cluster, node[1], born=self.born(wl))
        # A ClusterQueue that Kueue has not met holds nothing, so its absence would justify nothing.
        return [each for each in states if each] if node[0] == "ClusterQueue" and states[0] else states


def _amount(amount: Fraction, pool: Pool) -> str:
    return f"{format_quantity(amount)} {pool[1]} of flavor {pool[0]}"


def _terms(holder: Change, pool: Pool) -> str:
    terms = zip(("nominalQuota", "borrowingLimit", "lendingLimit"), quota(holder, pool) or Limits(), strict=True)
    return ", ".join(f"{name}={format_quantity(value)}" for name, value in terms if value is not None)
