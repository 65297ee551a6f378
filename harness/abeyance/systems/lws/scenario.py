"""The builder of LeaderWorkerSets."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.jobs import pod_template, queued
from abeyance.systems.lws.kinds import API, groups
from abeyance.systems.serving.kinds import restarting


def leader_worker_set(
    queue: Handle | str | None = None,
    *,
    name: str = "server",
    replicas: int = 1,
    size: int = 2,
    leader: Obj | None = None,
    priority: Handle | None = None,
    spec: Obj | None = None,
    **pod: Any,
) -> Obj:
    """A LeaderWorkerSet of `replicas` groups of `size` pods. `leader` is a `pod_template` for the first of each.

    `spec` adds to its spec, and other keywords go to the `pod_template` of the rest.
    """
    own = groups(replicas, size, restarting(pod_template(**pod)), leader and restarting(leader))
    return queued(API, "LeaderWorkerSet", queue, name, own | (spec or {}), priority)
