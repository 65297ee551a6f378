"""LMEvalJobs: their builder, conditions on them, and the witness that their operator had its chance."""

from typing import Any

from abeyance.history import Obj, dig
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Condition, Journey, Witness
from abeyance.scenario.conditions import has_pod, satisfies, started
from abeyance.scenario.handle import EXIT, Handle
from abeyance.scenario.holds import Write
from abeyance.systems.kueue.scenario.jobs import GPU, POD_CPU, queued
from abeyance.systems.kueue.scenario.witnesses import queued_sentinel
from abeyance.systems.trustyai.kinds import API, FRAMEWORK, JOB_MANAGER, LMEvalJob, services_on, state

_SCRIPT = "abeyance.dev/python"
_HOME = "/opt/app-root/src"
_WRITABLE = {"output": f"{_HOME}/output", "tasks": f"{_HOME}/my_tasks", "tmp": "/tmp"}
#: Stands in for lm-eval under the real driver, in any image with a shell. The pod mounts it from its own annotations
#: as `python`. It answers the probe for a GPU, shows progress, and ends when the scenario says so.
_PYTHON = f"""#!/bin/sh
[ "$1" = -c ] && exec echo ==False:0==
echo 'Evaluating: 50%|' >&2
until code=$(sed -n 's|^{EXIT}="\\(.*\\)"|\\1|p' /pod/annotations); [ -n "$code" ]; do sleep 0.3; done
[ "$code" = 0 ] && echo "{{\\"evaluated\\": \\"$(cat /pod/name)\\"}}" > {_HOME}/output/results.json
exit "$code"
"""


def lm_eval_job(
    queue: Handle | str | None = None,
    *,
    name: str = "",
    suspend: bool | None = None,
    cpu: str = POD_CPU,
    gpus: int = 0,
    env: dict[str, str] | None = None,
    affinity: Obj | None = None,
    priority: Handle | None = None,
    labels: dict[str, str] | None = None,
    **spec: Any,
) -> Obj:
    """An evaluation that downloads nothing, and runs until `succeed` or `fail`. Its results hold its name.

    With a queue it is suspended unless told otherwise, since no webhook does that. Other keywords replace fields of
    its spec, and None removes one.
    """
    accelerators = {GPU: str(gpus)} if gpus else {}
    variables = {"PATH": "/pod:/usr/local/bin:/usr/bin:/bin", **(env or {})}
    files = {"annotations": "annotations", "name": "name", "python": f"annotations['{_SCRIPT}']"}
    items = [{"path": path, "fieldRef": {"fieldPath": f"metadata.{field}"}} for path, field in files.items()]
    container = {
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "resources": {"requests": {"cpu": cpu, **accelerators}} | ({"limits": accelerators} if gpus else {}),
        "volumeMounts": [{"name": key, "mountPath": path} for key, path in {"pod": "/pod", **_WRITABLE}.items()],
    }
    volumes = [
        {"name": "pod", "downwardAPI": {"defaultMode": 0o555, "items": items}},
        *({"name": key, "emptyDir": {}} for key in _WRITABLE),
    ]
    own = {
        "suspend": bool(queue) if suspend is None else suspend,
        "model": "hf",
        "modelArgs": [{"name": "pretrained", "value": "example/model"}],
        "taskList": {"taskNames": ["example"]},
        "logSamples": True,
        "pod": {"container": container, "volumes": volumes} | ({"affinity": affinity} if affinity else {}),
    }
    spec = {key: value for key, value in (own | spec).items() if value is not None}
    return queued(API, "LMEvalJob", queue, name, spec, priority, labels, {_SCRIPT: _PYTHON})


#: The same as `started`.
reports_started = started


def reports_suspended(job: Handle) -> Condition:
    """Its controller says that it has suspended it."""
    return satisfies(job, "reports that it is suspended", job.job_kind.reports_suspended)


def completed(job: Handle) -> Condition:
    """The evaluation is over for good, whatever its outcome."""
    return satisfies(job, "is complete", lambda obj: state(obj) == "Complete" and dig(obj, "status", "completeTime"))


def reports(job: Handle, field: str, text: str) -> Condition:
    """This field of its status, such as `message` or `results`, contains `text`."""
    return satisfies(job, f"has {text!r} in its {field}", lambda obj: text in dig(obj, "status", field, default=""))


def suspending_evaluation() -> Write:
    """For `hold`: any update that suspends an LMEvalJob."""
    flag = ".spec.?suspend.orValue(false)"
    return Write("suspending an LMEvalJob", "LMEvalJob", "UPDATE", f"!oldObject{flag} && object{flag}")


def evaluation_sentinel() -> Witness:
    """A new evaluation gets a pod; under the job manager, after waiting for quota in a queue of its own.

    Each of the operator's controllers has one worker and takes jobs in the order of their changes, so it has dealt
    with every earlier change, and with the write that it made in answer, before the sentinel's second step.
    """

    def journey(cluster: Cluster) -> Journey:
        if JOB_MANAGER in services_on(cluster.info):
            yield from queued_sentinel(cluster, lm_eval_job)
        else:
            yield has_pod(cluster.create(lm_eval_job(cpu="1m")))

    return Witness("a sentinel evaluation has started", journey)


class QueuedEvaluation(LMEvalJob):
    """The kind as it is where the job manager is on, which only some environments have."""

    framework = FRAMEWORK

    def build(self, template: Obj) -> Obj:
        """It has no pod template, and takes only the CPU."""
        return lm_eval_job(cpu=dig(template, "spec", "containers", 0, "resources", "requests", "cpu"))
