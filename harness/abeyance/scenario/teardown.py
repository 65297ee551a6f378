"""Removing a scenario's objects within a bounded time."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Change, dig
from abeyance.kube import ApiError, Ref

if TYPE_CHECKING:
    from abeyance.scenario.cluster import Cluster

_NAMED_BLOCKERS = 8
_TRACKING = "batch.kubernetes.io/job-tracking"


def tear_down(cluster: "Cluster") -> None:
    """Raises Inconclusive, naming the objects that stayed and their finalizers."""
    session = cluster.session
    namespaces = [ref for ref in cluster.created if ref.kind == "Namespace"]
    _release_orphans(cluster)
    # Newest first, so that a waiting job goes before the one whose quota it would inherit.
    for ref in reversed(cluster.created):
        if ref not in namespaces:
            cluster.kube.delete(ref)
    deadline, asked = time.monotonic() + timeouts.TEARDOWN, set(cluster.created)
    while True:
        seen = len(session.recording.records)
        left = _live(cluster)
        if not left:
            break
        for change in left:
            # What nothing owns would stay for ever. So would a pod group's Workload, which waits for replacements.
            owners = {each["kind"] for each in dig(change.object, "metadata", "ownerReferences", default=())}
            if owners <= {"Pod"} and (ref := Ref.of(change.object)) not in asked:
                asked.add(ref)
                cluster.kube.delete(ref)
        if (remaining := deadline - time.monotonic()) <= 0:
            blockers = "; ".join(map(_blocker, left[:_NAMED_BLOCKERS]))
            raise Inconclusive(f"after {timeouts.TEARDOWN:g} s, cluster {cluster.name} still has {blockers}")
        session.recording.await_more(seen, remaining)
    # Deleting a namespace keeps the controller manager busy for many seconds, so empty ones go with their cluster.
    if session.stage.kept or session.stage.site.borrowed:
        for ref in namespaces:
            cluster.kube.delete(ref)


def _release_orphans(cluster: "Cluster") -> None:
    """The Job controller backs off for many seconds from a pod that it could not release while a webhook was down."""
    live = _live(cluster)
    uids = {change.uid for change in live}
    for change in live:
        metadata = change.object["metadata"]
        owned = any(each["uid"] in uids for each in metadata.get("ownerReferences", ()))
        if metadata.get("finalizers") == [_TRACKING] and not owned:
            with suppress(ApiError):
                cluster.kube.patch(Ref.of(change.object), {"metadata": {"finalizers": None}})


def _live(cluster: "Cluster") -> list[Change]:
    """Nodes are only lent."""
    latest = {change.uid: change for change in cluster.changes() if change.kind != "Node"}
    return [change for change in latest.values() if change.op != "deleted"]


def _blocker(change: Change) -> str:
    finalizers = dig(change.object, "metadata", "finalizers")
    return f"{change.subject} (finalizers: {', '.join(finalizers)})" if finalizers else change.subject
