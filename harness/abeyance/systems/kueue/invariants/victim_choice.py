"""Preemption takes no victim that it does not need, takes them in order, and ends.

The choice of victims is judged when the preemptor gets its quota, since only then are its flavors known, and only if
nothing else has moved in the cohort tree meanwhile: Kueue then saw the state that the history shows.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from abeyance.history import Change, Header, Line, Violation, World, condition, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.model import State, victims
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import ZERO, Freed, Tree, sole_tree
from abeyance.systems.kueue.invariants.model.known import check_fields, check_settings
from abeyance.systems.kueue.invariants.model.nodes import queues_on_nodes
from abeyance.systems.kueue.invariants.model.standing import by_usage
from abeyance.systems.kueue.invariants.model.state import Effect, Holder
from abeyance.systems.kueue.invariants.modelled import ModelChecker
from abeyance.systems.kueue.invariants.preemption import _preempted
from abeyance.systems.kueue.invariants.quotas import parent
from abeyance.systems.kueue.kinds import workload

_MOVED = "its cohort changed during the preemption"
#: A second time can be a race, in which the victim got its quota back before the preemptor was tried again.
_MOST_PREEMPTIONS = 2


def preemptor_in(change: Change, before: Change | None) -> str:
    """The UID of the Workload for which this change preempts another, or the empty string."""
    if change.kind != "Workload" or change.op != "changed" or not before:
        return ""
    if not _preempted(change.object) or _preempted(before.object):
        return ""
    return workload.preemptor_uid(change.object) or ""


@dataclass
class _Episode:
    """One preemptor's victims, from the first until it has its quota."""

    preemptor: Change
    #: Why it cannot be judged, if it cannot.
    spoiled: str
    victims: dict[str, Holder] = field(default_factory=dict)
    #: Those that were chosen before any had left, and so for the state at the start.
    first_round: list[Holder] = field(default_factory=list)
    released: bool = False


class _Choice:
    """A finished episode, seen from its start."""

    def __init__(self, state: State, episode: _Episode, preemptor: Holder) -> None:
        self.episode, self.wl, self.need = episode, preemptor.wl, preemptor.usage
        self._check(state, preemptor)
        held = [each for each in (preemptor, *(state.holder(each.wl) for each in episode.victims.values())) if each]
        self.state = _rewound(state, preemptor.queue, without=held, having=list(episode.victims.values()))
        self.tree: Tree = sole_tree(self.state, preemptor.queue)
        self.victims = {
            uid: holder for uid in episode.victims if (holder := self.state.holder(episode.victims[uid].wl))
        }
        # Kueue may take more victims so as not to borrow, unless it has only its own queue to take them from.
        self._may_borrow = (
            victims.fair_sharing(state)
            or victims.policy(self.tree, "reclaimWithinCohort") == "Never"
            or self.tree.borrows(self.need, victims.all_of(self.tree, frozenset(self.victims.values())))
        )

    def suffices(self, freed: Freed) -> bool:
        return not self.tree.lacks(self.need, freed) and (self._may_borrow or not self.tree.borrows(self.need, freed))

    def _check(self, state: State, preemptor: Holder) -> None:
        check_settings(state.config)
        for each in (preemptor, *self.episode.victims.values()):
            check_fields(each.wl)
        if preemptor.placements or any("minCount" in each for each in self.wl.object["spec"]["podSets"]):
            raise Undecided("the model lacks the choice of victims for nodes, and for partial admission")
        flavors = {resource: flavor for flavor, resource in self.need}
        pools = [pool for each in (preemptor, *self.episode.victims.values()) for pool in each.usage]
        if any(flavors.get(resource, flavor) != flavor for flavor, resource in pools):
            raise Undecided("its victims may have been chosen for another flavor")


def _rewound(state: State, queue: str, *, without: list[Holder], having: list[Holder]) -> State:
    """The cohort tree of `queue`, with some holders taken out and others put back."""
    kinds = ("ClusterQueue", "Cohort", "ResourceFlavor", "AdmissionCheck", "Topology")
    kept = [each for name in state.relatives(queue) for each in state.holders[name].values() if each not in without]
    changes = [*(each for kind in kinds for each in state.all(kind)), *(each.wl for each in (*kept, *having))]
    state.work += len(changes)
    return State(state.config, changes, recorded=state.recorded)


class _ChoiceChecker(ModelChecker):
    remembers = frozenset({"ClusterQueue", "Cohort"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: By cluster, then by the preemptor's UID.
        self._episodes: dict[str, dict[str, _Episode]] = defaultdict(dict)
        #: By cluster and ClusterQueue: the version and the time of the last change that Kueue did not decide itself.
        self._stirred: dict[tuple[str, str], tuple[int, float]] = {}

    @abstractmethod
    def judge(self, choice: _Choice) -> Violation | None:
        """Raises Undecided."""

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        episodes = self._episodes[change.cluster]
        if change.kind == "ClusterQueue" and change.op == "deleted":
            self._stirred.pop((change.cluster, change.name), None)
        if change.kind != "Workload":
            for episode in episodes.values() if change.kind not in ("Pod", "Node") else ():
                episode.spoiled = _MOVED
            return
        uid = preemptor_in(change, before)
        if uid and effect.holds and uid not in episodes and (preemptor := state.workload(uid)):
            episodes[uid] = _Episode(preemptor, self._unsteady(state, preemptor, change))
        if (effect.holds or change.op == "deleted") and (ended := episodes.pop(change.uid, None)) and effect.holds:
            yield from self._conclude(state, ended, effect.holds)
        edited = bool(before and before.object["spec"] != change.object["spec"])
        if not (effect.moves_quota or edited):
            return
        for key, episode in list(episodes.items()):
            if effect.queues.isdisjoint(state.relatives(state.destination(episode.preemptor))):
                continue
            if key == uid and effect.held and change.uid not in episode.victims:
                episode.victims[change.uid] = effect.held
                episode.first_round += [] if episode.released else [effect.held]
            elif change.uid in episode.victims and not effect.holds and not edited:
                episode.released = True
            else:
                self.leave_undecided(episodes.pop(key).preemptor, _MOVED)
        if effect.held or edited:
            self._stirred |= {(change.cluster, queue): (change.rv, self.clock.now) for queue in effect.queues}

    def _unsteady(self, state: State, preemptor: Change, victim: Change) -> str:
        """Why Kueue may see the tree otherwise. One watch brings it all Workloads, so it knows what is older."""
        cluster, born = victim.cluster, self.born(preemptor)
        tree = state.relatives(state.destination(preemptor))
        cohorts = {each for name in tree for each in state.cohorts_above(name)}
        stirred = (self._stirred[cluster, name] for name in tree if (cluster, name) in self._stirred)
        if not self.clock.calm or any(rv > born and not self.clock.past(when) for rv, when in stirred):
            return _MOVED
        if any(uid != victim.uid for name in tree for uid in state.leaving[name]):
            return "an eviction is under way"
        for kind, names in (("ClusterQueue", tree), ("Cohort", cohorts)):
            for name in self.seen[kind].names(cluster):
                state.work += 1
                forms = self.seen[kind].states(cluster, name, born=born)
                if len(forms) > 1 and (name in names or cohorts.intersection(map(parent, forms))):
                    return _MOVED
        return ""

    def _conclude(self, state: State, episode: _Episode, preemptor: Holder) -> Iterator[Violation]:
        try:
            if episode.spoiled or not self.clock.calm:
                raise Undecided(episode.spoiled or _MOVED)
            if not self.can_afford:
                raise Undecided("its cohort is too large to weigh every preemption")
            violation = self.judge(_Choice(state, episode, preemptor))
        except Undecided as reason:
            self.leave_undecided(preemptor.wl, reason)
            return
        self.count(preemptor.wl)
        if violation:
            yield violation


class NoNeedlessVictim(_ChoiceChecker):
    """The preemptor would not have fitted beside any of its victims."""

    id = "no-needless-victim"
    claim = "preemption takes no victim without which the preemptor would fit too"
    source = f"{DOCS}/concepts/preemption/#targets"
    exceptions = "A cohort that changed meanwhile; topologies; partial admission; victims of another flavor."

    def judge(self, choice: _Choice) -> Violation | None:
        taken = frozenset(choice.victims.values())
        if any(each.queue != choice.tree.queue for each in taken):
            # A victim stops counting once its queue no longer borrows, so Kueue may then lawfully add another.
            taken = frozenset(choice.victims[each.wl.uid] for each in choice.episode.first_round)
        freed = victims.all_of(choice.tree, taken)
        for victim in sorted(taken, key=lambda each: each.wl.rv):
            own = victims.all_of(choice.tree, frozenset({victim}))
            if choice.suffices({key: amount - own.get(key, ZERO) for key, amount in freed.items()}):
                return self.violation(
                    f"{named(victim.wl)} was preempted, yet {choice.wl.subject} would have fitted beside it:",
                    *(_victim_line(each) for each in taken),
                    choice.wl.line("reserved quota"),
                )
        return None


class VictimsInOrder(_ChoiceChecker):
    id = "victims-in-order"
    claim = "preemption takes borrowers first, then the lowest priority, then the most recently admitted"
    source = f"{DOCS}/concepts/preemption/#candidates"
    exceptions = (
        "As for `no-needless-victim`. Ties within a second; fair sharing between queues; admission fair sharing."
    )

    def judge(self, choice: _Choice) -> Violation | None:
        """Kueue takes candidates in order until the preemptor fits, so those before a victim must be too few."""
        tree = choice.tree
        queues = (choice.state.get("ClusterQueue", name) for name in tree.members)
        if any(each and by_usage(each) for each in queues):
            raise Undecided("the model lacks admission fair sharing")
        fair, candidates = victims.fair_sharing(choice.state), victims.candidates(tree, choice.wl)
        one_order = tree.flat and not fair and not tree.borrows(choice.need, {})
        for victim in choice.episode.first_round:
            if fair and victim.queue != tree.queue:
                raise Undecided("the model lacks fair sharing's shares")
            earlier = frozenset(
                each
                for each in candidates.own | candidates.foreign
                if (one_order or each.queue == victim.queue) and _before(tree, each, victim)
            )
            if earlier and choice.suffices(victims.reclaimed(tree, earlier)):
                spared = [
                    each for each in earlier if each.wl.uid not in choice.victims and each.usage.keys() & choice.need
                ]
                if spared:
                    first = min(spared, key=lambda each: each.wl.rv)
                    return self.violation(
                        f"{named(victim.wl)} was preempted, yet those that come before it would have been enough:",
                        first.wl.line(f"was spared: {_terms(first)}"),
                        _victim_line(victim),
                        choice.wl.line("reserved quota"),
                    )
        return None


def _before(tree: Tree, one: Holder, other: Holder) -> bool:
    ranks = [(each.queue == tree.queue, workload.priority(each.wl.object)) for each in (one, other)]
    return ranks[0] < ranks[1] or (ranks[0] == ranks[1] and "" < _reserved_at(other) < _reserved_at(one))


def _reserved_at(holder: Holder) -> str:
    return str(dig(condition(holder.wl.object, "QuotaReserved"), "lastTransitionTime", default=""))


def _terms(holder: Holder) -> str:
    return f"in {holder.queue} with priority {workload.priority(holder.wl.object)}, since {_reserved_at(holder)}"


def _victim_line(victim: Holder) -> Line:
    return victim.wl.line(f"was taken: {_terms(victim)}")


class PreemptionEnds(ModelChecker):
    """A Workload does not preempt the same victim a third time with no new cause."""

    id = "preemption-ends"
    claim = "a Workload does not preempt the same victim again and again with no new cause"
    source = f"{DOCS}/concepts/fair_sharing/#proof-that-two-workloads-wont-preempt-each-other"
    exceptions = "During a fault or hold and for one grace after."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: By cluster, the victim's ClusterQueue, and the UIDs of victim and preemptor: the times since the last cause.
        self._times: dict[str, dict[str, dict[tuple[str, str], list[Line]]]] = defaultdict(dict)

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> Iterator[Violation]:
        times = self._times[change.cluster]
        if not self.clock.calm:
            times.clear()
        elif times and (change.kind != "Workload" or _new_cause(change, before)):
            for queue in [each for each in times if _bears_on(state, change, effect, each)]:
                del times[queue]
        if not (effect.holds and (preemptor := state.workload(preemptor_in(change, before)))):
            return
        self.count(change)
        lines = times.setdefault(effect.holds.queue, {}).setdefault((change.uid, preemptor.uid), [])
        reason = dig(condition(change.object, "Preempted"), "reason")
        lines.append(change.line(f"preempted ({reason}) for {preemptor.subject}"))
        if len(lines) > _MOST_PREEMPTIONS and self.first(preemptor):
            nested = " in a tree of cohorts" if len(state.cohorts_above(state.destination(preemptor))) > 1 else ""
            sharing = " under fair sharing" if victims.fair_sharing(state) else nested
            yield self.violation(
                f"{named(preemptor)} preempted {change.subject} {len(lines)} times{sharing}, with no new cause:", *lines
            )


def _bears_on(state: State, change: Change, effect: Effect, queue: str) -> bool:
    tree = state.relatives(queue)
    # Nodes are shared between cohorts.
    if not queues_on_nodes(state).isdisjoint(tree):
        return True
    if change.kind == "Workload":
        return not effect.queues.isdisjoint(tree)
    if change.op == "created" and change.kind in ("ClusterQueue", "LocalQueue", "Namespace", "ResourceFlavor"):
        return change.name in tree
    return change.kind not in ("Pod", "Node")


def _new_cause(change: Change, before: Change | None) -> bool:
    """Whether a Workload changed in any way but by being preempted, stopping and being admitted again."""
    if change.op != "changed" or not before:
        return True
    new, old = change.object, before.object
    return (
        new["spec"] != old["spec"]
        or new["metadata"].get("annotations") != old["metadata"].get("annotations")
        or workload.finished(new)
        or dig(new, "status", "reclaimablePods") != dig(old, "status", "reclaimablePods")
        or (workload.evicted(new) and not _preempted(new))
        or (workload.reserved(old) and not workload.reserved(new) and not _preempted(old))
    )
