"""The builders of Deployments and StatefulSets, and what scenarios do to any kind that serves."""

from typing import Any

from abeyance.history import Obj, World, dig
from abeyance.scenario.condition import Condition
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.jobs import pod_template, queued
from abeyance.systems.serving.kinds import API, REVISION, selecting


def deployment(
    queue: Handle | str | None = None,
    *,
    name: str = "server",
    replicas: int = 1,
    priority: Handle | None = None,
    spec: Obj | None = None,
    **pod: Any,
) -> Obj:
    """A Deployment. `spec` adds to its spec, and other keywords go to `pod_template`."""
    return queued(
        API, "Deployment", queue, name, selecting(pod_template(**pod), name, replicas) | (spec or {}), priority
    )


def stateful_set(
    queue: Handle | str | None = None,
    *,
    name: str = "server",
    replicas: int = 1,
    priority: Handle | None = None,
    spec: Obj | None = None,
    **pod: Any,
) -> Obj:
    """A StatefulSet, with the keywords of `deployment`."""
    return deployment(queue, name=name, replicas=replicas, priority=priority, spec=spec, **pod) | {
        "kind": "StatefulSet"
    }


def scale(server: Handle, replicas: int) -> None:
    """Set how many replicas it has."""
    server.patch(_supported(server, "be scaled", server.job_kind.scaling(replicas)))


def roll_out(server: Handle) -> Condition:
    """Have it replace its pods. Returns the condition that none of its present pods is left, and a new one is there."""
    revision = str(server.read()["metadata"]["generation"])
    old = {each.uid for each in server.job_kind.pods(server.first, server.cluster.now(["Pod"]))}
    server.patch(_supported(server, "roll out", server.job_kind.rollout(revision)))

    def holds(world: World) -> bool:
        pods = server.job_kind.pods(server.first, world)
        revisions = (dig(each.object, "metadata", "annotations", REVISION) for each in pods)
        return old.isdisjoint(each.uid for each in pods) and revision in revisions

    return Condition(f"{server} has replaced its pods", (server,), frozenset(["Pod"]), holds)


def _supported(server: Handle, what: str, patch: Obj | None) -> Obj:
    if patch is None:
        raise TypeError(f"a {server.kind} cannot {what}")
    return patch
