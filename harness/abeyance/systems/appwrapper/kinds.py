"""AppWrapper."""

import re

from abeyance.history import Change, Obj, World, condition, dig, is_true
from abeyance.judge.job_kind import JobKind, PodSet, Result, job_kinds, labelled_pods

API = "workload.codeflare.dev/v1beta2"
#: By default it waits a minute after a failure, and then starts again three times.
FAILS_AT_ONCE = {
    "workload.codeflare.dev.appwrapper/retryLimit": "0",
    "workload.codeflare.dev.appwrapper/failureGracePeriodDuration": "0s",
}


class AppWrapper(JobKind):
    kind = "AppWrapper"
    framework = "workload.codeflare.dev/appwrapper"
    pod_label = "workload.codeflare.dev/appwrapper"
    polls = True
    optional = multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return _phase(job) == "Suspended"

    def pod_sets(self, job: Obj) -> dict[str, PodSet] | None:
        found: list[PodSet] = []
        for index, component in enumerate(dig(job, "spec", "components", default=())):
            own = _pod_sets(component, dig(job, "status", "componentStatus", index))
            if own is None:
                return None
            found += (_as_placed(each, dig(component, "podSetInfos", at, default={})) for at, each in enumerate(own))
        return {f"{dig(job, 'metadata', 'name')}-{index}": each for index, each in enumerate(found)}

    def manifests(self, template: Obj, name: str) -> list[Obj]:
        job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"backoffLimit": 0, "template": template}}
        components = [{"template": job | {"metadata": {"name": f"{name}-{each}"}}} for each in "ab"]
        metadata = {"name": name, "annotations": dict(FAILS_AT_ONCE)}
        return [{"apiVersion": API, "kind": self.kind, "metadata": metadata, "spec": {"components": components}}]

    def started(self, job: Obj) -> bool:
        return _phase(job) not in ("", "Suspended")

    def result(self, job: Obj) -> Result | None:
        """One that has failed keeps its quota until it has removed its components."""
        # Deletion replaces the phase, and leaves the reason for which the quota was given up.
        phase = dig(condition(job, "QuotaReserved"), "reason") if _phase(job) == "Terminating" else _phase(job)
        if phase == "Failed" and not is_true(job, "ResourcesDeployed"):
            return "failed"
        return "succeeded" if phase == "Succeeded" else None

    def pods(self, job: Change, world: World) -> list[Change]:
        return labelled_pods(job, world, self.pod_label)


def _phase(job: Obj) -> str:
    return str(dig(job, "status", "phase", default=""))


def _pod_sets(component: Obj, status: Obj | None) -> list[PodSet] | None:
    """As its author declares them, or as the wrapped kind reads. The operator's own reading is the last resort."""
    wrapped = dig(component, "template", default={})
    kind = job_kinds().get(wrapped.get("kind", ""))
    if not component.get("podSets") and kind and (known := kind.pod_sets(wrapped)):
        return [PodSet(size * kind.workload_count(wrapped), spec) for size, spec in known.values()]
    if not component.get("podSets") and status is None:
        return None
    listed = component.get("podSets") or dig(status, "podSets", default=())
    return [PodSet(dig(each, "replicas", default=1), _spec_at(component, each["path"])) for each in listed]


def _spec_at(component: Obj, path: str) -> Obj:
    steps = [int(each) if each.isdecimal() else each for each in re.findall(r"[^.\[\]]+", path)]
    return dict(dig(component, *steps, "spec", default={}))


def _as_placed(pod_set: PodSet, info: Obj) -> PodSet:
    """Kueue may not edit a component, and writes beside it what the operator is to add."""
    spec = dict(pod_set.spec)
    if selector := info.get("nodeSelector"):
        spec["nodeSelector"] = dig(spec, "nodeSelector", default={}) | selector
    for field in filter(info.get, ("tolerations", "schedulingGates")):
        spec[field] = [*dig(spec, field, default=()), *info[field]]
    return PodSet(pod_set.size, spec)
