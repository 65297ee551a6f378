"""What fits is admitted.

Of many Workloads that fit, Kueue may admit any one first. So an obligation is one Workload for each ClusterQueue, and
any reservation, eviction or release in its cohort tree meets it. The queues that changed are looked at about once a
second, and at rest; an open obligation is looked at after every change, so its cause has held throughout.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable

from abeyance.history import FOREIGN_POD, Change, Header, Line, Note, Violation, World, condition, dig
from abeyance.systems.kueue.invariants.checker import DOCS, named, newly_reserved
from abeyance.systems.kueue.invariants.model import Answer, Outcome, State, decide, waiting
from abeyance.systems.kueue.invariants.model.demand import same_defaults
from abeyance.systems.kueue.invariants.model.standing import flavor_names, strict
from abeyance.systems.kueue.invariants.model.state import Effect, epoch
from abeyance.systems.kueue.invariants.modelled import ModelChecker
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import stop_policy

_INTERVAL = 1.0
_MOST_AHEAD = 15
_MOST_NEWS = 6

#: A cluster and a ClusterQueue.
_Queue = tuple[str, str]


class WhatFitsIsAdmitted(ModelChecker):
    """A Workload that fits by quota, flavors, order and nodes, or that the policy lets in by preemption, gets quota.
    One with quota and Ready checks is admitted.
    """

    id = "what-fits-is-admitted"
    claim = "a Workload that fits, or that its queue's policy lets in by preemption, is admitted"
    source = f"{DOCS}/concepts/cluster_queue/#flavors-and-borrowing-semantics"
    exceptions = (
        "Whatever is undecided: an unknown gate, setting or field; an outcome that depends on Kueue's choice of "
        "flavors, nodes or victims; fair sharing's shares; a cohort in which an eviction is under way; over 15 "
        "Workloads ahead that do not fit."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._open: dict[_Queue, str] = {}
        #: By cluster, the ClusterQueues that have changed, each with its last change. None stands for them all.
        self._dirty: dict[str, dict[str | None, Change]] = defaultdict(dict)
        #: When a back-off ends, in the history's time, and the Workload whose it is.
        self._alarms: dict[_Queue, tuple[float, Change]] = {}
        #: By cluster, the least by which its clock is ahead of the history's.
        self._ahead: dict[str, float] = {}
        #: By cluster, the last few changes that a report must tell apart, since Kueue learns of each in its own way.
        self._news: dict[str, deque[tuple[Change, str, Effect]]] = defaultdict(lambda: deque(maxlen=_MOST_NEWS))
        #: By cluster and namespace, the last edit or deletion of a LimitRange, and what that was before.
        self._bounds: dict[tuple[str, str], tuple[Change, Change]] = {}
        self._t = self._looked = 0.0

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        self._pass_time(change.t)
        if change.op == "created" and change.kind == "Workload":
            ahead = epoch(change.object["metadata"]["creationTimestamp"]) - change.t
            self._ahead[change.cluster] = max(ahead, self._ahead.get(change.cluster, -math.inf))
        return super().step(change, before)

    def notice(self, note: Note) -> None:
        self._pass_time(note.t)
        super().notice(note)

    def at_rest(self, t: float) -> None:
        self._look(t, thorough=True)

    def react(self, state: State, change: Change, before: Change | None, effect: Effect) -> tuple[()]:
        if newly_reserved(change, before):
            self.count(change)
        if news := _news(state, change, before, effect):
            self._news[change.cluster].append((change, news, effect))
        if change.kind == "LimitRange" and before:
            self._bounds[change.cluster, change.namespace] = before, change
        elif change.kind == "Namespace" and change.op == "deleted":
            self._bounds.pop((change.cluster, change.name), None)
        frees_nodes = effect.held and effect.held.placements
        everywhere = not effect.queues or frees_nodes or (effect.held and state.config.get("waitForPodsReady"))
        dirty = self._dirty[change.cluster]
        for name in (None,) if everywhere else effect.queues:
            dirty.pop(name, None)  # The latest cause comes last.
            dirty[name] = change
        for queue in [each for each in self._open if each[0] == change.cluster]:
            met = effect.moves_quota and not effect.queues.isdisjoint(state.relatives(queue[1]))
            if met or not self.can_afford or not self._stands(queue):
                self._close(queue)
                dirty.setdefault(queue[1], change)
        return ()

    def _pass_time(self, t: float) -> None:
        """Look before the clock moves on, so that obligations date from the last record."""
        if t - self._looked >= _INTERVAL:
            self._look(t, thorough=False)
        self._t = max(self._t, t)

    def _look(self, t: float, *, thorough: bool) -> None:
        self._looked = max(self._looked, t)
        for cluster, dirty in self._dirty.items():
            state = self.states[cluster]
            causes = {
                queue: cause
                for name, cause in dirty.items()
                for queue in (
                    [each.name for each in state.all("ClusterQueue")] if name is None else state.relatives(name)
                )
            }
            dirty.clear()
            for queue, cause in causes.items():
                if thorough or self.can_afford:
                    self._examine((cluster, queue), cause)
                else:
                    dirty[queue] = cause
        while self._alarms and self._alarms[due := min(self._alarms, key=lambda each: self._alarms[each][0])][0] <= t:
            when, wl = self._alarms.pop(due)
            self._t = max(self._t, when)
            self.clock.advance(when)
            if due in self._open and not self._stands(due):
                self._close(due)
            if thorough or self.can_afford:
                self._examine(due, wl)
            else:
                self._dirty[due[0]][due[1]] = wl

    def _state(self, cluster: str) -> State:
        state = self.states[cluster]
        if cluster in self._ahead:
            state.now = self._t + self._ahead[cluster]
        return state

    def _examine(self, queue: _Queue, cause: Change) -> None:
        cluster, name = queue
        self._alarms.pop(queue, None)
        state = self._state(cluster)
        answers = sorted(waiting(state, name), key=lambda each: _rank(state, each[0]))
        fitting = next((index for index, (_, answer) in enumerate(answers) if answer.must), None)
        for wl, answer in answers:
            if answer.outcome is Outcome.UNDECIDED:
                self.leave_undecided(wl, answer.reason)
                continue
            self.count(wl)
            if answer.until is not None:
                # A little late, so that rounding cannot leave the back-off unfinished.
                when = answer.until - self._ahead[cluster] + 0.01
                if when < self._alarms.get(queue, (math.inf,))[0]:
                    self._alarms[queue] = when, wl
        if fitting is None or queue in self._open:
            return
        wl, answer = answers[fitting]
        # Kueue tries one Workload of a queue in each cycle, and pauses after a cycle that admits nothing.
        ahead = sum(
            not state.holder(each) and _rank(state, each) <= _rank(state, wl) for each, it in answers if not it.must
        )
        if ahead > _MOST_AHEAD and not strict(state.get("ClusterQueue", name)):
            self.leave_undecided(wl, "Kueue may still be trying the many Workloads ahead of it")
            return
        self._open[queue] = wl.uid
        self.obligations.add((cluster, wl.uid), self._stuck(wl, answer, cause))

    def _stands(self, queue: _Queue) -> bool:
        state = self._state(queue[0])
        wl = state.workload(self._open[queue])
        if not wl or state.destination(wl) != queue[1]:
            return False
        return (not state.holder(wl) or wl.uid in state.unadmitted[queue[1]]) and decide(state, wl).must

    def _close(self, queue: _Queue) -> None:
        self.obligations.close((queue[0], self._open.pop(queue)))

    def _stuck(self, wl: Change, answer: Answer, cause: Change) -> Violation:
        latest = self.world.by_uid(wl.cluster, wl.uid) or wl
        refusal = dig(condition(latest.object, "QuotaReserved"), "message")
        lines: list[Line] = [latest.line(f"waits: {refusal}" if refusal else "waits")]
        state = self.states[wl.cluster]
        queue = state.get("ClusterQueue", state.destination(wl))
        tree, flavors = state.relatives(state.destination(wl)), flavor_names(queue) if queue else []
        news = {
            change.rv: change.line(text)
            for change, text, effect in self._news[wl.cluster]
            if change.rv > wl.rv
            and (not effect.queues or not effect.queues.isdisjoint(tree))
            and (change.kind != "ResourceFlavor" or change.name in flavors)
        }
        old, new = self._bounds.get((wl.cluster, wl.namespace), (None, None))
        if old and new and new.rv > wl.rv and same_defaults(wl, old.object, {} if new.op == "deleted" else new.object):
            news[new.rv] = new.line(f"{new.op}, which alters no default that the pods take")
        lines += news.values()
        if cause.uid != wl.uid and cause.rv not in news:
            lines.append(cause.line("was there" if cause.op == "found" else cause.op))
        return self.violation(f"{named(wl)} was not admitted, yet {answer.reason}:", *lines)


def _news(state: State, change: Change, before: Change | None, effect: Effect) -> str:
    if change.kind == "Workload":
        freed = effect.held and effect.moves_quota and not (effect.holds and effect.holds.leaving)
        local = state.get("LocalQueue", dig(change.object, "spec", "queueName", default=""), change.namespace)
        if freed and not local:
            return "freed quota after its LocalQueue had gone"
        return "freed quota while its LocalQueue was stopped" if freed and local and stop_policy(local) else ""
    if change.kind in ("Pod", FOREIGN_POD):
        left = change.op == "deleted" or dig(change.object, "status", "phase") in ("Succeeded", "Failed")
        return "left a node that it had used outside any topology assignment" if left else ""
    if change.kind == "ResourceFlavor" and before and change.op == "changed":
        old, new = (each.object.get("spec") or {} for each in (before, change))
        fields = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
        return f"changed its {', '.join(fields)}" if fields else ""
    return ""


def _rank(state: State, wl: Change) -> tuple[bool, int, str]:
    return not state.holder(wl), -workload.priority(wl.object), wl.object["metadata"]["creationTimestamp"]
