"""A Workload gets the flavor that its queue's order and fungibility give it.

After an attempt that came to nothing, Kueue goes on from the flavor that it had reached, and it counts a reservation
before it has written it. So only a first attempt is judged, in a cohort tree where nothing else is happening.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abeyance.history import Change, Header, Violation, World, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.model import Answer, State
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import sole_tree
from abeyance.systems.kueue.invariants.model.demand import demands
from abeyance.systems.kueue.invariants.model.flavors import need, ways
from abeyance.systems.kueue.invariants.model.known import check_fields, check_settings
from abeyance.systems.kueue.invariants.model.standing import flavor_names
from abeyance.systems.kueue.invariants.model.state import Effect
from abeyance.systems.kueue.invariants.modelled import ModelChecker
from abeyance.systems.kueue.invariants.victim_choice import preemptor_in


class _Due(NamedTuple):
    """The flavor that a new Workload must get, for as long as nothing else changes."""

    wl: Change
    queue: str
    flavor: str
    borrows: bool


class FlavorsInOrder(ModelChecker):
    """A Workload gets the first flavor that it fits, or under `whenCanBorrow: TryNextFlavor` the first that it need
    not borrow. It then preempts nobody.
    """

    id = "flavors-in-order"
    claim = "a Workload gets the first flavor that it fits, as flavorFungibility allows, and then preempts nobody"
    source = f"{DOCS}/concepts/cluster_queue/#flavorfungibility"
    exceptions = (
        "Any but its first attempt; a cohort in which other work waits or anything has just changed; several pod sets "
        "or resource groups; topologies; partial admission; later flavors under `whenCanPreempt: MayStopSearch`."
    )
    remembers = frozenset({"ClusterQueue", "Cohort", "ResourceFlavor", "LimitRange", "RuntimeClass"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: By cluster and cohort tree.
        self._due: dict[tuple[str, tuple[str, ...]], _Due] = {}

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        if change.kind != "Workload":
            if change.kind not in ("Pod", "Node"):
                self._due.clear()
            return
        for tree in {state.relatives(name) for name in effect.queues}:
            if (due := self._due.pop((change.cluster, tree), None)) and self.clock.calm:
                yield from self._judge(due, change, before, effect)
            if change.op == "created" and self.can_afford:
                try:
                    if due := self._expected(state, change):
                        self._due[change.cluster, tree] = due
                except Undecided as reason:
                    self.leave_undecided(change, reason)

    def _expected(self, state: State, wl: Change) -> _Due | None:
        queue, pod_sets = state.get("ClusterQueue", state.destination(wl)), wl.object["spec"]["podSets"]
        if not queue or len(flavor_names(queue)) < 2 or len(pod_sets) > 1 or "minCount" in pod_sets[0]:
            return None
        check_settings(state.config)
        check_fields(wl)
        options = ways(state, queue, demands(state, wl))
        if isinstance(options, Answer) or len(options[0]) != 1 or options[0][0].on_nodes:
            return None
        tree = sole_tree(state, queue.name)
        if any(state.leaving[name] or any(each is not wl for each in state.pending(name)) for name in tree.members):
            return None
        if self._unsure(state, wl, queue):
            raise Undecided("its queues, flavors or defaults have just changed")
        rules = dig(queue.object, "spec", "flavorFungibility", default={})
        fitting = [way for way in options if not tree.lacks(need(way), {})]
        free = [way for way in fitting if not tree.borrows(need(way), {})]
        # In a tree, or on top of other borrowing, Kueue weighs how far up a flavor borrows.
        goes_on = rules.get("whenCanBorrow") == "TryNextFlavor"
        stops_to_preempt = rules.get("whenCanPreempt", "TryNextFlavor") != "TryNextFlavor"
        if not fitting or (goes_on and not free and (not tree.flat or rules.get("preference"))):
            return None
        way = free[0] if goes_on and free else fitting[0]
        if stops_to_preempt and way is not options[0]:
            return None
        return _Due(wl, queue.name, way[0].flavor.name, way not in free)

    def _unsure(self, state: State, wl: Change, queue: Change) -> bool:
        """A queue that is active shows that Kueue knows its flavors, so only their edits leave a doubt."""
        cluster, born, relatives = wl.cluster, self.born(wl), state.relatives(queue.name)
        forms: list[Sequence[Change | None]] = [
            *(self.seen["ClusterQueue"].states(cluster, name, born=born) for name in relatives),
            *(self.seen["ResourceFlavor"].of(cluster, name) for name in flavor_names(queue)),
        ]
        for kind, namespace in (("Cohort", ""), ("RuntimeClass", ""), ("LimitRange", wl.namespace)):
            seen = self.seen[kind]
            forms += [seen.states(cluster, name, namespace) for name in seen.names(cluster, namespace)]
        # A queue that has just left the tree, or gone, may still lend.
        queues = self.seen["ClusterQueue"]
        others = (queues.states(cluster, name, born=born) for name in queues.names(cluster))
        state.work += len(forms) + len(queues.names(cluster))
        return any(len(each) > 1 for each in forms) or any(any(each[1:]) for each in others)

    def _judge(self, due: _Due, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        latest = before if change.uid == due.wl.uid else self.world.by_uid(change.cluster, due.wl.uid)
        # Any write to it may have made a first attempt fail.
        if not latest or latest.rv != due.wl.rv:
            return
        fits = due.wl.line(f"fits {due.flavor} of {due.queue}{' by borrowing' if due.borrows else ''}")
        if change.uid == due.wl.uid and effect.holds:
            self.count(change)
            if (got := {flavor for flavor, _ in effect.holds.usage}) - {due.flavor}:
                summary = f"{named(change)} got flavor {min(got)}, yet {due.flavor} comes first for it:"
                yield self.violation(summary, fits, change.line(f"reserved {min(got)}"))
        elif preemptor_in(change, before) == due.wl.uid:
            self.count(due.wl)
            summary = f"{named(due.wl)} preempted {change.subject}, yet it had no need to:"
            yield self.violation(summary, fits, change.line("preempted"))
