"""Trying changes on the model, to name only those after which a Workload must be admitted."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice

from abeyance.history import Change
from abeyance.systems.kueue.incident.dump import Dump
from abeyance.systems.kueue.incident.edits import Edit, alternatives, emptied, other_queues, repair
from abeyance.systems.kueue.invariants.model import Answer, State, decide
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.cohorts import trees
from abeyance.systems.kueue.invariants.model.demand import demands
from abeyance.systems.kueue.invariants.model.flavors import need, ways
from abeyance.systems.kueue.invariants.model.standing import out_of_line

#: Each trial makes the model start afresh, so their number is bounded: the Workloads, and the trials of one sort.
MOST_WORKLOADS, _MOST_TRIALS = 100, 24
_MOST_REPAIRS, _MOST_FIXES = 5, 3


class Trials:
    def __init__(self, dump: Dump) -> None:
        self._dump, self._state = dump, dump.state
        self._known: dict[str, list[str]] = {}
        self._never: dict[str, bool] = {}
        #: For how many Workloads nothing was tried.
        self.skipped = 0

    def fixes(self, wl: Change, answer: Answer) -> list[str]:
        """Each would do by itself. The state is left as it was."""
        key = self._likeness(wl, answer)
        if key not in self._known and len(self._known) >= MOST_WORKLOADS:
            self.skipped += 1
            return []
        if key not in self._known:
            self._known[key] = self._search(wl.uid)
        return self._known[key]

    def never_fits(self, wl: Change, answer: Answer) -> bool:
        """Whether a Workload for which changes were tried would be refused quota in an empty cohort too."""
        key = self._likeness(wl, answer)
        if key in self._known and key not in self._never:
            with self._trying(emptied(self._state, wl)), suppress(Undecided):
                self._never[key] = _too_large(self._state, wl)
        return self._never.get(key, False)

    def _likeness(self, wl: Change, answer: Answer) -> str:
        """Jobs of one sweep differ in name and arguments, and get the same advice."""
        spec, sizes = wl.object["spec"], [wl.uid]
        with suppress(Undecided):
            fields = ("nodeSelector", "affinity", "tolerations")
            sizes = [
                str((each.pods, each.charged, each.pod_set.get("topologyRequest"), *map(each.pod.get, fields)))
                for each in demands(self._state, wl)
            ]
        own = "" if spec.get("active", True) else wl.uid
        return json.dumps([wl.namespace, spec.get("queueName"), spec.get("priority"), answer.reason, sizes, own])

    def _search(self, uid: str) -> list[str]:
        with ExitStack() as stack:
            done: list[str] = []
            with suppress(Undecided):
                while len(done) < _MOST_REPAIRS and (edit := repair(self._dump, self._workload(uid))):
                    stack.enter_context(self._trying(edit))
                    done.append(edit.text)
            first = ", and ".join(done)
            if (answer := decide(self._state, self._workload(uid))).must:
                return [first] if first else []
            wl = self._workload(uid)
            own = alternatives(self._dump, wl) if self._in_line(wl) else ()
            sorts = chain(own, () if first else [other_queues(self._dump, wl)])
            found = filter(None, (self._first(uid, each) for each in sorts))
            fixes = [f"{first}, and {each}" if first else each for each in islice(found, _MOST_FIXES)]
            return fixes or ([f"first {first}; then it is {_then(answer)}"] if first else [])

    def _in_line(self, wl: Change) -> bool:
        with suppress(Undecided):
            return not out_of_line(self._state, wl)
        return False

    def _first(self, uid: str, edits: Iterator[Edit]) -> str:
        with suppress(Undecided):
            for edit in islice(edits, _MOST_TRIALS):
                with self._trying(edit):
                    if decide(self._state, self._workload(uid)).must:
                        return edit.text
        return ""

    def _workload(self, uid: str) -> Change:
        wl = self._state.workload(uid)
        assert wl
        return wl

    @contextmanager
    def _trying(self, edit: Edit) -> Iterator[None]:
        before = [_present(self._state, each) for each in edit.changes]
        try:
            for each in edit.changes:
                self._state.apply(each)
            yield
        finally:
            for each in filter(None, before):
                self._state.apply(each)


def _too_large(state: State, wl: Change) -> bool:
    if out_of_line(state, wl) or not (queue := state.get("ClusterQueue", state.destination(wl))):
        return False
    options = ways(state, queue, [each.shrunk() for each in demands(state, wl)])
    tree = trees(state, queue.name)[-1]
    return isinstance(options, Answer) or all(tree.lacks(need(each), {}) for each in options)


def _present(state: State, change: Change) -> Change | None:
    if change.kind == "Workload":
        return state.workload(change.uid)
    return state.get(change.kind, change.name, change.namespace)


def _then(answer: Answer) -> str:
    return f"{'still held' if answer.cannot else 'undecided'}, because {answer.reason}"
