"""JobSet."""

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.judge.job_kind import JobKind, PodSet, Result
from abeyance.systems.kueue.kinds.batch_job import BatchJob

API = "jobset.x-k8s.io/v1alpha2"
_UID_LABEL = "jobset.sigs.k8s.io/jobset-uid"


class JobSet(JobKind):
    kind = "JobSet"
    framework = "jobset.x-k8s.io/jobset"
    multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return is_true(job, "Suspended")

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        groups = dig(job, "spec", "replicatedJobs", default=())
        ones = ((each, BatchJob().pod_sets(each["template"])["main"]) for each in groups)
        return {each["name"]: PodSet(each.get("replicas", 1) * one.size, one.spec) for each, one in ones}

    def build(self, template: Obj) -> Obj:
        one = {"parallelism": 1, "completions": 1, "backoffLimit": 0, "template": template}
        groups = [{"name": "main", "replicas": 2, "template": {"spec": one}}]
        return {"apiVersion": API, "spec": {"replicatedJobs": groups}}

    def started(self, job: Obj) -> bool:
        groups = dig(job, "status", "replicatedJobsStatus", default=())
        return any(each.get(count) for each in groups for count in ("active", "ready", "succeeded", "failed"))

    def result(self, job: Obj) -> Result | None:
        if is_true(job, "Completed"):
            return "succeeded"
        return "failed" if is_true(job, "Failed") else None

    def pods(self, job: Change, world: World) -> list[Change]:
        pods = world.all(job.cluster, "Pod")
        return [each for each in pods if dig(each.object, "metadata", "labels", _UID_LABEL) == job.uid]
