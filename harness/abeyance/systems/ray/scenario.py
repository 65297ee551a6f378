"""Builders of Ray clusters and jobs. Their pods are a scenario's usual ones, and run no Ray."""

from collections.abc import Sequence
from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.jobs import pod_template, queued
from abeyance.systems.ray.kinds import API, OWN_COMMAND, cluster_spec, job_spec, worker_group


def ray_cluster(
    queue: Handle | None = None,
    *,
    name: str = "",
    head: Obj | None = None,
    workers: Sequence[Obj] | None = None,
    annotations: dict[str, str] | None = None,
    **spec: Any,
) -> Obj:
    """A RayCluster of a `head` template and each `worker_group`, by default one worker. Other keywords are its spec."""
    groups = [worker_group(pod_template())] if workers is None else list(workers)
    own = cluster_spec(head or pod_template(), groups) | spec
    return queued(API, "RayCluster", queue, name, own, annotations=OWN_COMMAND | (annotations or {}))


def ray_job(queue: Handle | None = None, *, name: str = "", cluster: Obj | None = None, **spec: Any) -> Obj:
    """A RayJob with the spec and annotations of this `ray_cluster`. Other keywords are its spec."""
    cluster = cluster or ray_cluster()
    annotations = cluster["metadata"]["annotations"]
    return queued(API, "RayJob", queue, name, job_spec(cluster["spec"]) | spec, annotations=annotations)
