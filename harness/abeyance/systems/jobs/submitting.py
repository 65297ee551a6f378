"""A job of any registered kind, ready to be created."""

from typing import Any

from abeyance.history import Obj
from abeyance.judge.job_kind import JobKind
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.install.configuration import merged
from abeyance.systems.kueue.scenario.accepting import await_accepted
from abeyance.systems.kueue.scenario.jobs import pod_template, queued


def manifests(kind: JobKind, queue: Handle, name: str, **pod: Any) -> list[Obj]:
    """A job for this queue, after the objects that support it. The keywords go to `pod_template`."""
    *supporting, own = kind.manifests(pod_template(**pod), name)
    # Kueue's webhooks suspend the kinds that it integrates. Another kind may have no webhook.
    if kind.external:
        own = merged(own, kind.suspension(True))
    return [*supporting, merged(own, queued(own["apiVersion"], kind.kind, queue, name, {}))]


def support(cluster: Cluster, job: Obj, supporting: list[Obj]) -> None:
    """Create what the job refers to, and return once the webhooks know of it."""
    for each in supporting:
        cluster.create(each)
    if supporting:
        await_accepted(cluster, job)
