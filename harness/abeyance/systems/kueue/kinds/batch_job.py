"""Kubernetes' own Job."""

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.judge.job_kind import JobKind, PodSet, Result


class BatchJob(JobKind):
    kind = "Job"
    framework = "batch/job"
    multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return is_true(job, "Suspended")

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        parallelism = dig(job, "spec", "parallelism", default=1)
        size = min(parallelism, dig(job, "spec", "completions", default=parallelism))
        return {"main": PodSet(size, dig(job, "spec", "template", "spec", default={}))}

    def started(self, job: Obj) -> bool:
        return bool(dig(job, "status", "startTime") or dig(job, "status", "active"))

    def result(self, job: Obj) -> Result | None:
        if is_true(job, "Complete"):
            return "succeeded"
        return "failed" if is_true(job, "Failed") else None

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")
