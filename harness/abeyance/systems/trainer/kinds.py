"""TrainJob, which runs as a JobSet made from a runtime's template."""

from abeyance.history import Change, Obj, World, dig, is_true
from abeyance.judge.job_kind import JobKind, Result, labelled_pods

API = "trainer.kubeflow.org/v1alpha1"
#: Marks the step of a runtime to which a TrainJob's `trainer` applies.
_TRAINER_STEP = {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}


class TrainJob(JobKind):
    """It has no `pod_sets`, since its pods are described in its runtime."""

    kind = "TrainJob"
    framework = "trainer.kubeflow.org/trainjob"
    also_needs = ("jobset",)
    optional = multikueue = True

    def reports_suspended(self, job: Obj) -> bool:
        return is_true(job, "Suspended")

    def manifests(self, template: Obj, name: str) -> list[Obj]:
        runtime = {"kind": "TrainingRuntime", "spec": runtime_spec(template, {"helper": template})}
        job = {"kind": self.kind, "spec": {"runtimeRef": {"kind": "TrainingRuntime", "name": name}}}
        return [each | {"apiVersion": API, "metadata": {"name": name}} for each in (runtime, job)]

    def started(self, job: Obj) -> bool:
        steps = dig(job, "status", "jobsStatus", default=())
        return any(each.get(count) for each in steps for count in ("active", "ready", "succeeded", "failed"))

    def result(self, job: Obj) -> Result | None:
        if is_true(job, "Complete"):
            return "succeeded"
        return "failed" if is_true(job, "Failed") else None

    def pods(self, job: Change, world: World) -> list[Change]:
        return labelled_pods(job, world, "jobset.sigs.k8s.io/jobset-name")


def runtime_spec(node: Obj, others: dict[str, Obj]) -> Obj:
    """One trainer node, and beside it one pod of each other template. The Trainer knows its container by name."""
    first, *rest = node["spec"]["containers"]
    named = node | {"spec": node["spec"] | {"containers": [first | {"name": "node"}, *rest]}}
    steps = [_step("node", named, _TRAINER_STEP), *(_step(name, each, {}) for name, each in others.items())]
    return {"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": steps}}}


def _step(name: str, template: Obj, labels: dict[str, str]) -> Obj:
    job = {"metadata": {"labels": dict(labels)}, "spec": {"backoffLimit": 0, "template": template}}
    return {"name": name, "replicas": 1, "template": job}
