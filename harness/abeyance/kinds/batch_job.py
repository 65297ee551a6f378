"""Kubernetes' own Job."""

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.kinds.base import JobKind, Result


class BatchJob(JobKind):
    kind = "Job"

    def started(self, job: Obj) -> bool:
        return bool(dig(job, "status", "startTime") or dig(job, "status", "active"))

    def result(self, job: Obj) -> Result | None:
        if is_true(job, "Complete"):
            return "succeeded"
        return "failed" if is_true(job, "Failed") else None

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")
