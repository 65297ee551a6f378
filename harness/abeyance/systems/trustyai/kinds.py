"""TrustyAI's LMEvalJob: one evaluation of a language model, in one pod."""

import re

from abeyance.history import Change, ClusterInfo, Obj, World, dig
from abeyance.judge.job_kind import JobKind, PodSet, Result

GROUP = "trustyai.opendatahub.io"
API = f"{GROUP}/v1alpha1"
#: Its entry in Kueue's `integrations.externalFrameworks`.
FRAMEWORK = f"LMEvalJob.v1alpha1.{GROUP}"
#: The operator's service that queues evaluations through Kueue.
JOB_MANAGER = "JOB_MGR"

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class LMEvalJob(JobKind):
    kind = "LMEvalJob"
    reruns = True

    def reports_suspended(self, job: Obj) -> bool:
        return state(job) == "Suspended"

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        pod = dig(job, "spec", "pod", default={})
        containers = [dig(pod, "container", default={}), *dig(pod, "sideCars", default=())]
        return {job["metadata"]["name"]: PodSet(1, {"containers": containers})}

    def started(self, job: Obj) -> bool:
        return state(job) in ("Scheduled", "Running")

    def result(self, job: Obj) -> Result | None:
        if state(job) != "Complete":
            return None
        return "succeeded" if dig(job, "status", "reason") == "Succeeded" else "failed"

    def pods(self, job: Change, world: World) -> list[Change]:
        return world.owned_by(job.cluster, job.uid, "Pod")

    def why_not_held(self, cluster: ClusterInfo) -> str:
        services = services_on(cluster)
        if not services or JOB_MANAGER in services:
            return ""
        return f"the operator runs without {JOB_MANAGER} (--enable-services {','.join(services)})"


def state(job: Obj) -> str:
    """New, Suspended, Scheduled, Running, Complete or Cancelled."""
    return str(dig(job, "status", "state", default="New"))


def services_on(cluster: ClusterInfo) -> list[str]:
    """The operator's enabled services; none if they are not known."""
    return list(_config(cluster).get("services", ()))


def checking_interval(cluster: ClusterInfo) -> float:
    """Seconds between the operator's looks at a pod. Its setting is a Go duration, such as 1m30s."""
    text = dig(_config(cluster), "settings", "lmes-pod-checking-interval", default="")
    return sum(float(size) * _SECONDS[unit] for size, unit in re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", text)) or 10


def _config(cluster: ClusterInfo) -> Obj:
    operator = cluster.components.get("trustyai")
    return operator.config if operator else {}
