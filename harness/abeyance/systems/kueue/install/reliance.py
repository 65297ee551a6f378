"""Which of Kueue's settings a scenario relies on, and whether a Configuration contradicts them.

A scenario *asks* for settings in `Kueue(...)`, and names the defaults that it depends on in `relies_on`. The rest is
read from the objects that it creates. `asked` is never held against it.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from abeyance import timeouts
from abeyance.backends.in_cluster.pods import pod_specs
from abeyance.errors import NotRun
from abeyance.history import Obj, dig
from abeyance.judge.job_kind import QUEUE_LABEL, job_kinds
from abeyance.recorder.markers import WITNESS_PREFIX
from abeyance.scenario.handle import READY
from abeyance.systems.kueue.install.configuration import Key, frameworks, leaves, same, seconds
from abeyance.systems.kueue.install.own import NAME_LABEL

FRAMEWORKS, EXTERNAL = ("integrations", "frameworks"), ("integrations", "externalFrameworks")
BLOCKING = ("waitForPodsReady", "blockAdmission")

_TIMEOUTS = (("waitForPodsReady", "timeout"), ("waitForPodsReady", "recoveryTimeout"))
_FINISHED, _DEACTIVATED = (
    ("objectRetentionPolicies", "workloads", name) for name in ("afterFinished", "afterDeactivatedByKueue")
)
#: Seconds. A timer that is shorter could run out in any scenario.
_BRIEF = 2 * timeouts.CLAIM
_BUILT_IN = {
    "batch/job": "batch/job",
    "/pod": "pod",
    "apps/deployment": "deployment",
    "apps/statefulset": "statefulset",
}
#: The API groups whose integrations are named GROUP/KIND.
_GROUPS = (
    *("kubeflow.org", "trainer.kubeflow.org", "ray.io", "jobset.x-k8s.io", "workload.codeflare.dev"),
    *("leaderworkerset.x-k8s.io", "sparkoperator.k8s.io"),
)
_DISPATCHERS = tuple(f"kueue.x-k8s.io/multikueue-dispatcher-{each}" for each in ("all-at-once", "incremental"))


def contradictions(wanted: Obj, config: Obj) -> list[str]:
    """Each setting that `config` gives another value. What it leaves unset contradicts nothing."""
    found = []
    for key, value in leaves(wanted):
        theirs = dig(config, *key)
        if key in (FRAMEWORKS, EXTERNAL):
            lacking = [each for each in value if theirs and each not in theirs]
            found += [f"{each} in {'.'.join(key)}" for each in lacking]
        elif value is not None and config.get(key[0], {}) is None:
            found.append(f"{key[0]}, which is switched off")
        elif value != {} and theirs is not None and not same(value, theirs):
            found.append(
                f"{'.'.join(key)} being {show(value)}" + (f", not {show(theirs)}" if value is not None else "")
            )
    return list(dict.fromkeys(found))


def unset(wanted: Obj, config: Obj) -> dict[Key, Any]:
    """Those of the wanted settings that `config` leaves to Kueue's defaults."""
    return {key: value for key, value in leaves(wanted) if value is not None and dig(config, *key) in (None, [])}


def show(value: object) -> str:
    return "unset" if value is None else json.dumps(value)


def reason(reliances: Iterable[str]) -> str:
    """Why a scenario is not run, if it relies on any of these in vain; else the empty string."""
    listed = "; ".join(dict.fromkeys(reliances))
    return listed and f"Kueue's settings rule it out: it relies on {listed}"


def of_every_scenario(config: Obj, asked: Obj) -> Iterator[str]:
    """What all rely on and do not get: a namespace that Kueue manages, and time to see what has happened."""
    yield from _shorter(_BRIEF, (*_TIMEOUTS, _FINISHED), config, asked)
    slow = ("featureGates", "SchedulerLongRequeueInterval")
    if dig(config, *slow) and not dig(asked, *slow):
        yield f"{'.'.join(slow)} being false"
    if NAME_LABEL in _opt_in(config) and "managedJobsNamespaceSelector" not in asked:
        yield "a managedJobsNamespaceSelector that a new namespace can match"


def fit(asked: Obj, obj: Obj, config: Obj) -> None:
    """Opt a namespace in. Raises NotRun for an object that the settings would treat otherwise than is expected."""
    metadata = obj["metadata"]
    if obj["kind"] == "Namespace" and "managedJobsNamespaceSelector" not in asked:
        labels = {key: value for key, value in _opt_in(config).items() if key != NAME_LABEL}
        metadata["labels"] = labels | metadata.get("labels", {})
    if not metadata.get("name", "").startswith(WITNESS_PREFIX):  # A witness suits itself to the settings.
        checks = (_integrations, _features, _resources, _timers)
        if why := reason(each for check in checks for each in check(obj, config, asked)):
            raise NotRun(why)


def _integrations(obj: Obj, config: Obj, asked: Obj) -> Iterator[str]:
    group = obj["apiVersion"].rpartition("/")[0]
    name, enabled = f"{group}/{obj['kind'].lower()}", frameworks(config)
    own = _BUILT_IN.get(name) or (name if group in _GROUPS else None)
    external = [each.partition(".")[0] for each in dig(config, *EXTERNAL, default=())]
    queued = dig(obj, "metadata", "labels", QUEUE_LABEL)
    by_pods = not queued and own and dig(obj, "spec", "template", "metadata", "labels", QUEUE_LABEL)
    needed = "pod" if by_pods else own if queued and obj["kind"] not in external else None
    if needed and needed not in enabled and dig(asked, *FRAMEWORKS) is None:
        yield f"{needed} in integrations.frameworks"
    held = own in enabled or ("pod" in enabled and (own or obj["kind"] in job_kinds()))
    if held and not queued and config.get("manageJobsWithoutQueueName") and not asked.get("manageJobsWithoutQueueName"):
        yield "manageJobsWithoutQueueName being false"


def _features(obj: Obj, config: Obj, asked: Obj) -> Iterator[str]:
    uses = {
        "PartialAdmission": dig(obj, "metadata", "annotations", "kueue.x-k8s.io/job-min-parallelism"),
        "TopologyAwareScheduling": obj["kind"] == "Topology",
        "MultiKueue": obj["kind"] == "MultiKueueCluster",
    }
    for gate, used in uses.items():
        if used and dig(config, "featureGates", gate) is False and dig(asked, "featureGates", gate) is None:
            yield f"featureGates.{gate} being true, not false"
    dispatcher = dig(config, "multiKueue", "dispatcherName", default=_DISPATCHERS[0])
    if uses["MultiKueue"] and dispatcher not in (*_DISPATCHERS, dig(asked, "multiKueue", "dispatcherName")):
        yield f"one of Kueue's own dispatchers, not {dispatcher}"


def _resources(obj: Obj, config: Obj, asked: Obj) -> Iterator[str]:
    rules = {
        key: each for key, each in dig(config, "resources", default={}).items() if not dig(asked, "resources", key)
    }
    for name in sorted(_requested(obj)):
        if name.startswith(tuple(rules.get("excludeResourcePrefixes", ()))):
            yield f"{name} being counted, which resources.excludeResourcePrefixes prevents"
        if any(each["input"] == name for each in rules.get("transformations", ())):
            yield f"{name} being counted as it is, which resources.transformations prevents"


def _timers(obj: Obj, config: Obj, asked: Obj) -> Iterator[str]:
    """Some work holds quota and is not ready: it has no pods, awaits a check, or may find no node with its device."""
    annotations = dig(obj, "spec", "template", "metadata", "annotations") or dig(obj, "metadata", "annotations")
    unready = obj["kind"] in ("Workload", "AdmissionCheck") or dig(annotations, READY) == "false"
    unready |= any("/" in name for name in _requested(obj))
    if unready and dig(config, *BLOCKING) and not dig(asked, *BLOCKING):
        yield f"{'.'.join(BLOCKING)} being false, not true"
    if unready:
        yield from _shorter(timeouts.PIPELINE, _TIMEOUTS[:1], config, asked)
    limited = dig(obj, "metadata", "labels", "kueue.x-k8s.io/max-exec-time-seconds")
    if limited or obj["kind"] == "AdmissionCheck" or dig(asked, "waitForPodsReady", "requeuingStrategy"):
        yield from _shorter(_BRIEF, (_DEACTIVATED,), config, asked)


def _shorter(least: float, keys: tuple[Key, ...], config: Obj, asked: Obj) -> Iterator[str]:
    for key in keys:
        value = dig(config, *key) if dig(asked, *key) is None else None
        # A timeout of zero stands for Kueue's default, which is five minutes or more, or for no limit.
        if value is not None and seconds(value) < least and (seconds(value) or key not in _TIMEOUTS):
            yield f"{'.'.join(key)} being {least:g}s or more, not {value}"


def _requested(obj: Obj) -> set[str]:
    containers = [each for spec in pod_specs(obj) for each in (*spec["containers"], *spec.get("initContainers", ()))]
    parts = (dig(each, "resources", part, default=()) for each in containers for part in ("requests", "limits"))
    return {name for part in parts for name in part}


def _opt_in(config: Obj) -> dict[str, str]:
    """The labels that a namespace needs for Kueue to manage its jobs."""
    selector = config.get("managedJobsNamespaceSelector") or {}
    expressions = selector.get("matchExpressions", ())
    demands = [each for each in expressions if each["operator"] in ("In", "Exists")]
    labels = {each["key"]: dig(each, "values", 0, default="true") for each in demands}
    if any((each["key"], each["operator"]) == (NAME_LABEL, "Exists") for each in demands):
        del labels[NAME_LABEL]  # Every namespace has it.
    return labels | dict(selector.get("matchLabels", {}))
