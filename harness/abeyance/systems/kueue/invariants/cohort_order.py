"""Within a cohort, freed quota goes first to a Workload that need not borrow, and then by priority.

Kueue compares only the heads of the queues, and only those that it tries in the same cycle: a newcomer may take quota
while others are still set aside. So the order binds when one release ends a lull, in which every head was turned down.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from abeyance.history import Change, Header, Violation, World, condition
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.model import Answer, State
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import Need, sole_tree
from abeyance.systems.kueue.invariants.model.demand import demands, limit_objection
from abeyance.systems.kueue.invariants.model.flavors import need, ways
from abeyance.systems.kueue.invariants.model.known import check_fields, check_settings
from abeyance.systems.kueue.invariants.model.standing import Front, front, strict
from abeyance.systems.kueue.invariants.model.state import Effect, Holder
from abeyance.systems.kueue.invariants.model.victims import fair_sharing
from abeyance.systems.kueue.invariants.modelled import ModelChecker
from abeyance.systems.kueue.kinds import workload

#: Kueue takes up the Workloads that it has set aside one second after a change.
_LULL = 2.0


class _Head(NamedTuple):
    """The first Workload of a queue, which fits the freed quota."""

    wl: Change
    queue: Change
    need: Need
    borrows: bool


class Release(NamedTuple):
    change: Change
    heads: list[_Head]


class CohortOrder(ModelChecker):
    """Freed quota goes to a queue's head that need not borrow before one that must, and among borrowers by priority."""

    id = "cohort-order"
    claim = "freed quota goes to a Workload within its nominal quota before a borrower, and among borrowers by priority"
    source = f"{DOCS}/concepts/cluster_queue/#flavors-and-borrowing-semantics"
    exceptions = (
        "Anything but a single release of quota after two quiet seconds. The evicted Workload itself; a head with "
        "several flavors; a StrictFIFO winner over a BestEffortFIFO head; fair sharing's shares."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: By cluster and cohort tree, when it last changed. The empty tree stands for all.
        self._stirred: dict[tuple[str, tuple[str, ...]], float] = {}
        self._releases: dict[str, dict[tuple[str, ...], Release]] = defaultdict(dict)

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        cluster, releases = change.cluster, self._releases[change.cluster]
        if change.kind in ("Pod", "Node"):
            return
        if not effect.queues:
            releases.clear()
            self._stirred = {key: when for key, when in self._stirred.items() if key[0] != cluster}
            self._stirred[cluster, ()] = self.clock.now
        elif before and workload.finished(before.object):
            return
        for tree in {state.relatives(name) for name in effect.queues}:
            if not self.concerns_tree(tree):
                continue
            release = releases.pop(tree, None)
            if release and release.change.uid == change.uid:
                release = None  # An evicted Workload is back in its queue before the others are taken up.
            since = self._stirred.get((cluster, tree), self._stirred.get((cluster, ()), 0.0))
            self._stirred[cluster, tree] = self.clock.now
            try:
                if release and effect.holds and not effect.held and self.clock.calm:
                    yield from self._judge(state, release, effect.holds)
                elif effect.held and not effect.holds and self.clock.past(since, _LULL) and self.can_afford:
                    heads = (self._head(state, name, change) for name in tree)
                    releases[tree] = Release(change, list(filter(None, heads)))
            except Undecided as reason:
                self.leave_undecided(change, reason)

    def concerns_tree(self, tree: tuple[str, ...]) -> bool:
        return len(tree) > 1

    def _front(self, state: State, queue: Change) -> Front:
        return front(state, queue)

    def _head(self, state: State, name: str, release: Change) -> _Head | None:
        if not (queue := state.get("ClusterQueue", name)) or not next(state.pending(name), None):
            return None
        check_settings(state.config)
        tree, (members, wl) = sole_tree(state, name), self._front(state, queue)
        if any(state.leaving[each] for each in tree.members) or state.config.get("waitForPodsReady"):
            raise Undecided("an eviction or a back-off may have changed the order")
        if not wl or len(members) > 1 or limit_objection(state, wl):
            return None
        latest = self.world.by_uid(wl.cluster, wl.uid)
        if not latest or not condition(latest.object, "QuotaReserved") or release.t - latest.t < _LULL / 2:
            return None
        options = ways(state, queue, demands(state, wl))
        if isinstance(options, Answer) or len(options) > 1 or any(each.on_nodes for each in options[0]):
            return None
        needed = need(options[0])
        return None if tree.lacks(needed, {}) else _Head(wl, queue, needed, tree.borrows(needed, {}))

    def _judge(self, state: State, release: Release, winner: Holder) -> Iterator[Violation]:
        tree = sole_tree(state, winner.queue)
        check_fields(winner.wl)
        if not tree.borrowing(winner.queue, winner.usage, {}):
            return
        for head in release.heads:
            # A StrictFIFO queue is tried all the time, and so gets there before the others are taken up.
            if head.queue.name == winner.queue or (
                strict(state.get("ClusterQueue", winner.queue)) > strict(head.queue)
            ):
                continue
            if not sole_tree(state, head.queue.name).lacks(head.need, {}):
                continue
            if fair_sharing(state):
                in_debt = head.borrows or tree.borrowing(head.queue.name, state.used[head.queue.name], {})
                if in_debt or not tree.flat:
                    raise Undecided("the model lacks fair sharing's shares")
            elif head.borrows and not tree.flat:
                raise Undecided("the model lacks the order of borrowers in a tree of cohorts")
            self.count(winner.wl)
            ours, theirs = (workload.priority(each.wl.object) for each in (winner, head))
            if (not head.borrows or theirs > ours) and self.first(winner.wl):
                claim = f"would borrow with priority {theirs}" if head.borrows else "fits its nominal quota"
                yield self.violation(
                    f"{named(winner.wl)} borrowed quota that {head.wl.subject} had first claim to:",
                    head.wl.line(f"waits first in {head.queue.name}, and {claim}"),
                    release.change.line("freed quota"),
                    winner.wl.line(f"borrowed in {winner.queue} with priority {ours}"),
                )


class QueueOrder(CohortOrder):
    id = "queue-order"
    claim = "freed quota goes to the Workload of a queue that has the highest priority, or is the oldest, if it fits"
    source = f"{DOCS}/concepts/cluster_queue/#queueing-strategy"
    exceptions = "As for `cohort-order`; a cohort in which another queue has waiting work."

    def concerns_tree(self, tree: tuple[str, ...]) -> bool:
        return True

    def _judge(self, state: State, release: Release, winner: Holder) -> Iterator[Violation]:
        check_fields(winner.wl)
        # Alone, so that no other queue's head can have set this one's aside for a cycle.
        if len(release.heads) != 1 or (head := release.heads[0]).queue.name != winner.queue:
            return
        if any(next(state.pending(name), None) for name in state.relatives(winner.queue) if name != winner.queue):
            return
        self.count(winner.wl)
        # Where there is room for both, their reservations may be written in either order.
        lost = head.wl.uid != winner.wl.uid and sole_tree(state, winner.queue).lacks(head.need, {})
        if lost and self.first(winner.wl):
            ours, theirs = (workload.priority(each.wl.object) for each in (winner, head))
            yield self.violation(
                f"{named(winner.wl)} got freed quota before {head.wl.subject}, which was ahead of it and fitted:",
                head.wl.line(f"waits first in {head.queue.name} with priority {theirs}"),
                release.change.line("freed quota"),
                winner.wl.line(f"reserved quota with priority {ours}"),
            )
