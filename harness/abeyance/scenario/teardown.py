"""Removing a scenario's objects within a bounded time."""

import time
from contextlib import suppress
from itertools import islice

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import FOREIGN_POD, Change, dig
from abeyance.kube import ApiError, Ref
from abeyance.scenario.cluster import Cluster, namespaces_of

_NAMED_BLOCKERS = 8
_OBJECTS_PER_TIMEOUT = 200
#: Nodes are only lent, and nobody waits for a namespace to go.
_LEFT = ("Node", "Namespace", FOREIGN_POD)
_TRACKING = "batch.kubernetes.io/job-tracking"


class _Remains:
    """The scenario's live objects by UID, but for those that are left."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.live: dict[str, Change] = {}
        self.seen = 0
        #: What was there before the scenario.
        self._found: set[str] = set()

    def has(self, kind: str) -> bool:
        return any(each.kind == kind for each in self.live.values())

    def news(self) -> list[Change]:
        """Catch up with the recording, and return the live objects that have changed."""
        records = self._cluster.session.recording.records[self.seen :]
        self.seen += len(records)
        changes = [each for each in records if isinstance(each, Change) and each.cluster == self._cluster.name]
        self._found.update(each.uid for each in changes if each.op == "found")
        latest = {each.uid: each for each in changes if each.kind not in _LEFT and each.uid not in self._found}
        for uid, change in latest.items():
            if change.op == "deleted":
                self.live.pop(uid, None)
            else:
                self.live[uid] = change
        return [each for each in latest.values() if each.op != "deleted"]


def tear_down(cluster: Cluster) -> None:
    """Raises Inconclusive, naming the objects that stayed and their finalizers."""
    session = cluster.session
    used_by = {each.kind: each.used_by for each in session.recorder.watched if each.used_by}
    remains = _Remains(cluster)
    remains.news()
    _release_orphans(cluster, remains.live)
    # Newest first, so that a waiting job goes before the one whose quota it would inherit.
    for ref in reversed(cluster.created):
        if ref.kind not in _LEFT and ref.kind not in used_by:
            cluster.kube.delete(ref)
    postponed = [ref for ref in cluster.created if ref.kind in used_by]
    patience = timeouts.TEARDOWN * max(1, len(cluster.created) // _OBJECTS_PER_TIMEOUT)
    deadline, asked = time.monotonic() + patience, set(cluster.created)
    remains.news()
    fresh = list(remains.live.values())
    while True:
        for ref in [each for each in postponed if not remains.has(used_by[each.kind])]:
            postponed.remove(ref)
            cluster.kube.delete(ref)
        for change in fresh:
            # What nothing owns would stay for ever. So would a pod group's Workload, which waits for replacements.
            owners = {each["kind"] for each in dig(change.object, "metadata", "ownerReferences", default=())}
            if owners <= {"Pod"} and (ref := Ref.of(change.object)) not in asked:
                asked.add(ref)
                cluster.kube.delete(ref)
        if not remains.live:
            break
        if (remaining := deadline - time.monotonic()) <= 0:
            stuck = (each for each in remains.live.values() if Ref.of(each.object) not in postponed)
            blockers = "; ".join(map(_blocker, islice(stuck, _NAMED_BLOCKERS)))
            raise Inconclusive(f"after {patience:g} s, cluster {cluster.name} still has {blockers}")
        session.recording.await_more(remains.seen, min(remaining, timeouts.HEALTH_EVERY))
        fresh = remains.news()
        # Nobody lifts the finalizers of an operator that has crashed.
        if not fresh and any(each.crashed() for each in session.operators.values()):
            raise Inconclusive("an operator has crashed")
    # A pod whose node has gone is slow to go.
    for ref in (each for each in cluster.created if each.kind == "Node"):
        cluster.kube.delete(ref)
    # Deleting a namespace keeps the controller manager busy for many seconds, so empty ones go with their cluster.
    if (session.lease.kept or session.lease.backend.borrowed) and not session.lease.batches_namespaces:
        for ref in namespaces_of(cluster):
            cluster.kube.delete(ref)


def _release_orphans(cluster: Cluster, live: dict[str, Change]) -> None:
    """The Job controller backs off for many seconds from a pod that it could not release while a webhook was down."""
    for change in live.values():
        metadata = change.object["metadata"]
        owned = any(each["uid"] in live for each in metadata.get("ownerReferences", ()))
        if metadata.get("finalizers") == [_TRACKING] and not owned:
            with suppress(ApiError):
                cluster.kube.patch(Ref.of(change.object), {"metadata": {"finalizers": None}})


def _blocker(change: Change) -> str:
    finalizers = dig(change.object, "metadata", "finalizers")
    return f"{change.subject} (finalizers: {', '.join(finalizers)})" if finalizers else change.subject
