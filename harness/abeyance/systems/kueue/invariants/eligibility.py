"""Quota goes only to a Workload that could use it."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, is_true
from abeyance.systems.kueue.invariants.checker import DOCS, Checker, named, newly_reserved
from abeyance.systems.kueue.kinds import workload


class IdleWorkloadGetsNoQuota(Checker):
    """A Workload gets no quota while it is deactivated, or waits for its group's pods to be replaced. For groups,
    the source is Kueue's pull request 12873.
    """

    id = "idle-workload-gets-no-quota"
    claim = "a Workload gets no quota while it is deactivated, or waits for its group's pods to be replaced"
    source = f"{DOCS}/concepts/workload/#active"
    exceptions = (
        "One that has been free to queue at any time since it was created or last lost its quota; the parents of "
        "variants."
    )
    watches = frozenset({"Workload"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: What has kept each out of its queue ever since it was created or lost its quota, and the change that was.
        #: One that has been in the queue may have a reservation in flight.
        self._idle: dict[tuple[str, str], tuple[set[str], Change]] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        key, obj = (change.cluster, change.uid), change.object
        reasons, since = self._idle.pop(key, (set(), change))
        if change.op in ("found", "deleted") or workload.mirrors_variant(obj):
            return
        if not before or workload.reserved(before.object):
            reasons = _reasons(obj)
        else:
            reasons &= _reasons(obj)
        if newly_reserved(change, before):
            self.count(change)
            if reasons and self.first(change):
                why = min(reasons)
                summary = f"{named(change)} got quota while it {why}:"
                yield self.violation(summary, since.line(f"had no quota, and {why}"), change.line("reserved quota"))
        elif reasons and not workload.reserved(obj):
            self._idle[key] = reasons, since


def _reasons(wl: Obj) -> set[str]:
    idle = {
        "was deactivated": not workload.active(wl),
        "waited for replacement pods": is_true(wl, "WaitingForReplacementPods"),
    }
    return {reason for reason, holds in idle.items() if holds}
