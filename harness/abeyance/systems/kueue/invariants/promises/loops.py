"""No controller goes round in circles.

Apart from times, versions and UIDs, a loop takes an object through the same states again and again. Anything new
anywhere, and anything that a person may have done, starts the count afresh.
"""

import re
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

from abeyance.history import Change, Header, Note, Obj, Violation, World, condition, describe, dig, owner_uids
from abeyance.history.objects import dump_json
from abeyance.judge.grace import GRACE
from abeyance.judge.invariant import Invariant
from abeyance.systems.kueue.invariants.checker import named

#: A state that comes back less often than once in this many seconds is a timer's or a back-off's.
_PERIOD = 3.0
_ROUNDS = 10
_PROGRAM = re.compile("controller|operator|scheduler")
# A LocalQueue's `lastUpdate` is kept, since a setting asks for each of those writes. One opening quote scans quickly.
_PASSING = re.compile(
    rb'"(?:(?:resourceVersion|generation|observedGeneration|uid)":[^,}]+'
    rb'|(?<!"lastUpdate":")\d{4}-\d\d-\d\dT[^"]+"'
    rb"|kube-api-access-\w+)"
)


@dataclass(slots=True)
class _Loop:
    began: float
    first: Change
    latest: float = 0.0
    rounds: int = 0


class NoWriteLoop(Invariant):
    """No controller brings an object back to the same state ten times or more, for the whole grace, with nothing new
    in between.
    """

    id = "no-write-loop"
    claim = "no controller keeps writing while nothing changes"
    source = "https://kubernetes.io/docs/concepts/architecture/controller/#desired-vs-current"
    exceptions = (
        "Writes that a person may have made; a round that takes 3 s or more; a loop that counts up or makes new names."
    )
    component = ""
    watches = frozenset({"*"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: When each recent state was last seen, oldest first.
        self._states: OrderedDict[int, float] = OrderedDict()
        self._loops: dict[int, _Loop] = {}
        self._reported = False
        #: The Workloads whose rewording has been reported. That drags nothing along, so it must hide no other loop.
        self._reworded: set[str] = set()

    def notice(self, note: Note) -> None:
        if note.what in ("step", "nudge", "fault", "healed", "hold", "released"):
            self._afresh()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.op == "found" or self._reported:
            return
        if change.kind == "Workload":
            self.count(change)
        if change.uid in self._reworded and _rewords(change, before):
            return
        now = self.clock.now
        while self._states and self.clock.past(next(iter(self._states.values())), _PERIOD):
            self._forget(self._states.popitem(last=False)[0])
        text = _PASSING.sub(b"", dump_json(change.object))
        state = hash((change.cluster, change.op, text))
        new = self._states.pop(state, None) is None
        self._states[state] = now
        # A heartbeat is neither a loop nor news.
        if new and change.kind == "Node":
            return
        if new or self.world.disturbances or _by_hand(change, before):
            self._afresh()
            return
        loop = self._loops.setdefault(state, _Loop(now, change))
        loop.rounds, loop.latest = loop.rounds + 1, now
        if loop.rounds < _ROUNDS:
            return
        what = describe(change, before) or "written"
        rewords = _rewords(change, before)
        only = f"; only why its {len(change.object['spec']['podSets'])} pod set(s) wait changes" if rewords else ""
        violation = self.violation(
            f"{named(change)} came back to the same state {loop.rounds} times, with nothing new in between{only}:",
            loop.first.line(what),
            change.line(f"{what}, again"),
        )
        # A short burst may be two controllers catching up with each other, so wait to see whether it ends.
        self.obligations.add(state, violation)
        if self.clock.past(loop.began, GRACE):
            if rewords:
                self._reworded.add(change.uid)
            else:
                self._reported = True  # One loop drags other objects along.
            self._afresh()
            yield violation

    def at_rest(self, t: float) -> None:
        for state in [state for state, loop in self._loops.items() if self.clock.past(loop.latest, _PERIOD)]:
            self._forget(state)

    def _forget(self, state: int) -> None:
        if self._loops.pop(state, None):
            self.obligations.close(state)

    def _afresh(self) -> None:
        for state in list(self._loops):
            self._forget(state)


def _rewords(change: Change, before: Change | None) -> bool:
    """Whether a write alters nothing but the reason that a Workload is given for having no quota."""
    if change.kind != "Workload" or not before:
        return False
    old, new = (condition(each.object, "QuotaReserved") for each in (before, change))
    if not old or not new or old == new or {old["status"], new["status"]} != {"False"}:
        return False

    def rest(wl: Obj, refusal: Obj) -> object:
        others = [each for each in wl["status"]["conditions"] if each != refusal]
        return wl["spec"], wl["status"] | {"conditions": others}

    return rest(before.object, old) == rest(change.object, new)


def _by_hand(change: Change, before: Change | None) -> bool:
    """Whether a person may have made this write. If nothing says, that is any but a status or a dependent's life."""
    if change.by:
        return not _PROGRAM.search(change.by)
    if not before or change.op == "deleted":
        return not owner_uids(change.object)
    paths = ("spec",), ("metadata", "labels"), ("metadata", "annotations")
    return any(dig(before.object, *path) != dig(change.object, *path) for path in paths)
