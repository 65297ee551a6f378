"""Evidence that a manager had its chance.

A sync that is withheld writes nothing, so the only trace of it is in the log. Kueue logs the start of each reconcile
and works on one object in one thread, so a second start shows that the first has ended.
"""

import math
import re
import time

from abeyance import timeouts
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Journey, Witness
from abeyance.scenario.conditions import gone
from abeyance.scenario.handle import Handle
from abeyance.scenario.holds import nudge
from abeyance.scenario.polling import look_until

#: By kind: what the line holds with which MultiKueue begins a reconcile.
_BEGINS = {
    "Workload": ("multikueue-workload", "Reconcile Workload"),
    "MultiKueueCluster": ("Reconcile MultiKueueCluster",),
}
#: Logged only by the write that follows a sync, so a reconcile that fails there has synced.
_PAST_SYNC = '"Failed to patch workload"'
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0
_RECONCILE = re.compile(r'"reconcileID":\s*"([^"]+)"')


def await_sync(subject: Handle) -> None:
    """Nudge a job's Workload, or a MultiKueueCluster, until a reconcile that began after this call has ended well.

    Raises Inconclusive if none does.
    """
    target = subject if subject.kind in _BEGINS else subject.workload()
    manager, marks = target.cluster, (*_BEGINS[target.kind], f'"{target.name}"')
    session = manager.session
    log = session.lease.backend.operator(manager.name, "kueue").follow_log()
    seen, pause, due = 0, _FIRST_PAUSE, time.monotonic()

    def ended_well() -> bool:
        nonlocal seen, pause, due
        lines = [(match[1], line) for line in log().splitlines() if (match := _RECONCILE.search(line))]
        begun = [id_ for id_, line in lines if all(mark in line for mark in marks) and target.namespace in line]
        failed = {id_ for id_, line in lines if "Reconciler error" in line}
        past_sync = {id_ for id_, line in lines if _PAST_SYNC in line}
        if set(begun[:-1]) - failed or past_sync.intersection(begun):
            return True
        # A nudge during a reconcile makes its last write conflict, so each one leaves it longer to end.
        if len(begun) > seen:
            seen, due, pause = len(begun), time.monotonic() + pause, min(pause * 2, _LONGEST_PAUSE)
        if time.monotonic() >= due:
            due = math.inf
            nudge(target)
        return False

    with session.claiming(f"await a sync of {subject}"):
        otherwise = f"the manager's log shows no complete reconcile of {target}; it takes log level 2"
        look_until(manager, ended_well, timeouts.CLAIM, otherwise)
    manager.window.wrote(session.fence(manager.name, [target.kind]))
    session.recording.note("claim", f"the manager has synced {subject}", manager.name)


def synced(subject: Handle) -> Witness:
    """`await_sync`, as the witness of a `never`."""

    def journey(_: Cluster) -> Journey:
        await_sync(subject)
        yield ~gone(subject)

    return Witness(f"the manager has synced {subject}", journey)
