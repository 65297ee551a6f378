"""A pod that Kueue queues by itself or in a group. It exists from the start, and a scheduling gate holds it."""

from abeyance.history import Change, Obj, World, dig
from abeyance.judge.job_kind import JobKind, Result

ADMISSION_GATE = "kueue.x-k8s.io/admission"

_RESULTS: dict[str, Result] = {"Succeeded": "succeeded", "Failed": "failed"}


class PlainPod(JobKind):
    kind = "Pod"
    framework = "pod"
    suspend_path = ()
    multikueue = True

    def suspended(self, job: Obj) -> bool:
        return {"name": ADMISSION_GATE} in dig(job, "spec", "schedulingGates", default=())

    def started(self, job: Obj) -> bool:
        return bool(dig(job, "spec", "nodeName"))

    def result(self, job: Obj) -> Result | None:
        return _RESULTS.get(dig(job, "status", "phase"))

    def pods(self, job: Change, world: World) -> list[Change]:
        pod = world.by_uid(job.cluster, job.uid)
        return [pod] if pod and not self.suspended(pod.object) else []
