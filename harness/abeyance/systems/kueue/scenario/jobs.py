"""Builders of jobs. Each returns a plain dict for `cluster.create`."""

from typing import Any

from abeyance.history import Obj
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.scenario.handle import READY, Handle
from abeyance.scenario.pods import usual_container, usual_spec
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.scenario.queues import kueue_object

#: The resource that `gpus=` asks for.
GPU = "nvidia.com/gpu"
#: What a pod asks for by default. Small, so that real nodes hold many.
POD_CPU = "100m"


def pod_template(
    *,
    cpu: str | None = POD_CPU,
    gpus: int = 0,
    resources: Obj | None = None,
    ready: bool = True,
    annotations: dict[str, str] | None = None,
    **spec: Any,
) -> Obj:
    """A pod that runs until the scenario ends it, and meets the restricted Pod Security level.

    `resources` replaces `cpu` and `gpus`. With `ready=False` it stays unready until `set_ready`. Other keywords go into
    the pod's spec.
    """
    accelerators = {GPU: str(gpus)} if gpus else {}
    asked = {"requests": ({"cpu": cpu} if cpu else {}) | accelerators, "limits": accelerators}
    wanted = {key: value for key, value in asked.items() if value} if resources is None else resources
    return {
        "metadata": {"annotations": ({} if ready else {READY: "false"}) | (annotations or {})},
        "spec": {"containers": [{"name": "main", "resources": wanted, **usual_container()}], **usual_spec(), **spec},
    }


def queued(
    api_version: str,
    kind: str,
    queue: Handle | str | None,
    name: str,
    spec: Obj,
    priority: Handle | None = None,
    labels: dict[str, str] | None = None,
    annotations: dict[str, str] | None = None,
) -> Obj:
    """A job of any kind: in its LocalQueue's namespace, and labelled for Kueue."""
    metadata: Obj = {"name": name, "labels": dict(labels or {}), "annotations": dict(annotations or {})}
    if queue:
        metadata["labels"][QUEUE_LABEL] = queue if isinstance(queue, str) else queue.name
    if isinstance(queue, Handle):
        metadata["namespace"] = queue.namespace
    if priority:
        metadata["labels"]["kueue.x-k8s.io/priority-class"] = priority.name
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def job(
    queue: Handle | str | None = None,
    *,
    name: str = "",
    pods: int = 1,
    priority: Handle | None = None,
    labels: dict[str, str] | None = None,
    annotations: dict[str, str] | None = None,
    spec: Obj | None = None,
    template: Obj | None = None,
    **pod: Any,
) -> Obj:
    """A batch Job of `pods` pods that fails with the first of them. `spec` adds to the Job's spec.

    Its pods are `template`, or `pod_template` of the other keywords.
    """
    own = {"parallelism": pods, "completions": pods, "backoffLimit": 0, "template": template or pod_template(**pod)}
    return queued("batch/v1", "Job", queue, name, own | (spec or {}), priority, labels, annotations)


def pod(
    queue: Handle | str | None = None,
    *,
    name: str = "",
    group: tuple[str, int] | None = None,
    priority: Handle | None = None,
    labels: dict[str, str] | None = None,
    **options: Any,
) -> Obj:
    """A plain pod; with `group`, one of a pod group of that name and size. Other keywords go to `pod_template`."""
    template = pod_template(**options)
    built = queued("v1", "Pod", queue, name, template["spec"], priority, labels, template["metadata"]["annotations"])
    if group:
        built["metadata"]["labels"]["kueue.x-k8s.io/pod-group-name"] = group[0]
        built["metadata"]["annotations"]["kueue.x-k8s.io/pod-group-total-count"] = str(group[1])
    return built


def workload(queue: Handle, *cpus: str, name: str = "", api_version: str = API, **spec: Any) -> Obj:
    """A Workload with no job behind it: one pod set of one pod for each of `cpus`."""
    pod_sets = [
        {"name": f"set-{index}", "count": 1, "template": pod_template(cpu=cpu)}
        for index, cpu in enumerate(cpus or [POD_CPU], 1)
    ]
    fields = {"queueName": queue.name, "podSets": pod_sets, **spec}
    return kueue_object("Workload", name, namespace=queue.namespace) | {"apiVersion": api_version, "spec": fields}
