"""How much quota a ClusterQueue can still get from its cohort tree."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction

from abeyance.history import is_true
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.known import check_fields
from abeyance.systems.kueue.invariants.model.standing import inactive
from abeyance.systems.kueue.invariants.model.state import State
from abeyance.systems.kueue.invariants.quotas import Balance, Limits, Node, Pool, parent, quota

#: Limits by pool, such as what a Workload needs.
Need = Mapping[Pool, Fraction]
#: What is supposed to have left each ClusterQueue. A negative amount is supposed to have come.
Freed = Mapping[tuple[str, Pool], Fraction]

ZERO = Fraction(0)


class Tree:
    """The cohort tree of `queue`, with only the `members` among its ClusterQueues. Raises Undecided."""

    def __init__(self, state: State, queue: str, members: Collection[str]) -> None:
        self.state, self.queue, self.members = state, queue, members
        self._below: dict[str, list[Node]] = defaultdict(list)
        self._quotas: dict[tuple[Node, Pool], Limits] = {}
        for name in members:
            self._below[parent(state.get("ClusterQueue", name))].append(("ClusterQueue", name))
        for cohort in state.all("Cohort") if state.cohorts_above(queue) else ():
            self._below[parent(cohort)].append(("Cohort", cohort.name))
            check_fields(cohort)
        #: Whether every ClusterQueue is directly under the root.
        self.flat = all(len(state.cohorts_above(name)) <= 1 for name in members)

    def nominal(self, queue: str, pool: Pool) -> Fraction:
        return self._quota(("ClusterQueue", queue), pool).nominal

    def used(self, queue: str, pool: Pool, freed: Freed) -> Fraction:
        return self.state.used[queue].get(pool, ZERO) - freed.get((queue, pool), ZERO)

    def borrows(self, need: Need, freed: Freed) -> bool:
        """Whether `need` would take the queue over its nominal quota."""
        return any(self.used(self.queue, each, freed) + need[each] > self.nominal(self.queue, each) for each in need)

    def borrowing(self, queue: str, pools: Collection[Pool], freed: Freed) -> bool:
        return any(self.used(queue, pool, freed) > self.nominal(queue, pool) for pool in pools)

    def lacks(self, need: Need, freed: Freed) -> Pool | None:
        """The first pool with too little left for `need`."""
        return next((pool for pool, amount in need.items() if amount > self.left(pool, freed)), None)

    def left(self, pool: Pool, freed: Freed) -> Fraction:
        def compute() -> Fraction:
            return max(ZERO, self._left(("ClusterQueue", self.queue), pool, freed))

        return compute() if freed else self.state.memo((self, pool), compute)

    def _left(self, node: Node, pool: Pool, freed: Freed) -> Fraction:
        balance = self._balance(node, pool, freed)
        if not (above := parent(self.state.get(*node))):
            return balance.owned - balance.drawn
        left = max(ZERO, balance.kept - balance.drawn) + self._left(("Cohort", above), pool, freed)
        limit = self._quota(node, pool).borrowing
        return left if limit is None else min(left, balance.owned + limit - balance.drawn)

    def _balance(self, node: Node, pool: Pool, freed: Freed) -> Balance:
        self.state.work += 1
        if node[0] == "ClusterQueue":
            return Balance.of(self._quota(node, pool), self.used(node[1], pool, freed), ())
        members = [self._balance(each, pool, freed) for each in self._below.get(node[1], ())]
        return Balance.of(self._quota(node, pool), ZERO, members)

    def _quota(self, node: Node, pool: Pool) -> Limits:
        if (node, pool) not in self._quotas:
            self._quotas[node, pool] = quota(self.state.get(*node), pool) or Limits()
        return self._quotas[node, pool]


def trees(state: State, queue: str) -> list[Tree]:
    """The tree of an active queue. It is not documented whether inactive queues lend, so with any there are two."""

    def compute() -> list[Tree]:
        everyone = state.relatives(queue)
        active = [name for name in everyone if name == queue or _active(state, name)]
        return [
            Tree(state, queue, each) for each in ([everyone] if len(active) == len(everyone) else [active, everyone])
        ]

    return state.lasting(("trees", queue), compute)


def sole_tree(state: State, queue: str) -> Tree:
    if not _active(state, queue) or len(forms := trees(state, queue)) > 1:
        raise Undecided("a queue of its cohort is inactive")
    return forms[0]


def _active(state: State, name: str) -> bool:
    queue = state.get("ClusterQueue", name)
    return bool(queue and not inactive(state, queue) and is_true(queue.object, "Active"))
