"""The builder of JobSets."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.jobset.kinds import API
from abeyance.systems.kueue.scenario.jobs import job, queued


def job_set(queue: Handle | None = None, *, name: str = "", **pod: Any) -> Obj:
    """A JobSet of one Job. Other keywords go to `pod_template`."""
    spec = {"replicatedJobs": [{"name": "main", "replicas": 1, "template": {"spec": job(**pod)["spec"]}}]}
    return queued(API, "JobSet", queue, name, spec)
