"""What Abeyance needs to know of this repository's operator. abeyance.toml names this file."""

import sys
from pathlib import Path

from abeyance import Invariant, JobKind, Operator, Ref, Watched, dig, pod_template, register

HERE = Path(__file__).parent
API = "example.abeyance.dev/v1"


def task(*, suspend=False):
    return {"apiVersion": API, "kind": "Task", "spec": {"suspend": suspend, "template": pod_template()}}


def phase(obj):
    return dig(obj, "status", "phase")


@register
class Tasks(Operator):
    name = "tasks"
    manifests = HERE / "manifests.yaml"
    program = HERE / "manager.py"
    watches = (Watched(API, "Task", {"suspend": True}),)

    def ready(self, kube):
        probe = {"apiVersion": API, "kind": "Task", "metadata": {"name": "probe", "namespace": "tasks-system"}}
        kube.apply(probe | {"spec": {"suspend": True}})
        if answered := phase(kube.get(Ref.of(probe))) == "Suspended":
            kube.delete(Ref.of(probe))  # Else this answer would vouch for the next process too.
        return answered

    def on_host(self, pod):
        pod.launcher = [sys.executable]  # A compiled program needs none. This one listens on no port.


@register
class Task(JobKind):
    kind = "Task"
    framework = "Task.v1.example.abeyance.dev"  # With `build`, all that `abeyance run jobs` needs.

    def build(self, template):
        return {"apiVersion": API, "spec": {"template": template}}

    def reports_suspended(self, job):
        return phase(job) == "Suspended"

    def started(self, job):
        return phase(job) == "Running"

    def result(self, job):
        return {"Succeeded": "succeeded", "Failed": "failed"}.get(phase(job))

    def pods(self, job, world):
        return world.owned_by(job.cluster, job.uid, "Pod")


@register
class TaskEndsAsItsPod(Invariant):
    id = "task-ends-as-its-pod"
    claim = "a Task ends only after its pod has, and in the same way"
    component = "tasks"
    watches = frozenset({"Task"})

    def step(self, change, before):
        ending = phase(change.object)
        if before and ending in ("Succeeded", "Failed") and ending != phase(before.object):
            self.judged += 1
            pods = self.world.owned_by(change.cluster, change.uid, "Pod")
            if ending not in [phase(pod.object) for pod in pods]:
                evidence = [each.line(f"phase={phase(each.object)}") for each in (*pods, change)]
                yield self.violation(f"{change.subject} reports an end that no pod had:", *evidence)
