"""The Configuration of a Kueue that someone else installed, and what it means for scenarios."""

import re

from abeyance import timeouts
from abeyance.errors import NotRun
from abeyance.files import parse_yaml
from abeyance.history import Obj, dig
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.kube import Kube, Ref
from abeyance.kube.deployments import flag_values

#: How it is run, as opposed to what it decides.
_OPERATIONAL = (
    *("apiVersion", "kind", "namespace", "health", "webhook", "leaderElection", "controller", "clientConnection"),
    *("internalCertManagement", "pprofBindAddress", "tls", "visibilityServer", "metrics.bindAddress"),
)
#: `fit` deals with these object by object.
_FITTED = ("integrations.frameworks", "managedJobsNamespaceSelector.matchLabels")
#: Only those that a scenario asks for must be there.
_EXTERNAL = "integrations.externalFrameworks"
#: These decide nothing about a scenario that does not set them. Red Hat's operator sets them unasked.
_IF_ASKED = (
    "metrics.enableClusterQueueResources",
    "integrations.labelKeysToCopy",
    *(f"featureGates.{gate}" for gate in ("VisibilityOnDemand", "ShortWorkloadNames", "SparkApplicationIntegration")),
    # They concern real devices, which no scenario's pod may ask for.
    "resources.deviceClassMappings",
    *(f"featureGates.KueueDRAIntegration{part}" for part in ("ExtendedResource", "PartitionableDevices")),
)
_GATES = "--feature-gates"
_PODS_READY = "waitForPodsReady"
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
#: A scenario may rely on one of these being off, since its kind is on every cluster.
_BUILT_IN = {"batch/job", "pod", "deployment", "statefulset"}


def read(kube: Kube, deployment: Obj, container: Obj) -> Obj:
    """Raises NotRun if it is not in a ConfigMap."""
    file = dig(flag_values(container, "--config"), -1, default="")
    volumes = {each["name"]: each for each in dig(deployment, "spec", "template", "spec", "volumes", default=())}
    for mount in container.get("volumeMounts", ()):
        holder, at = dig(volumes[mount["name"]], "configMap", "name"), mount["mountPath"].rstrip("/")
        if holder and (file == at or file.startswith(f"{at}/")):
            data = kube.get(Ref("v1", "ConfigMap", holder, deployment["metadata"]["namespace"])).get("data", {})
            if text := data.get(mount.get("subPath") or file.removeprefix(f"{at}/")):
                config: Obj = parse_yaml(text, f"ConfigMap {holder}")[0]
                gates = _gates(container)
                return config | ({"featureGates": dig(config, "featureGates", default={}) | gates} if gates else {})
    raise NotRun("the cluster's own kueue takes its Configuration from no ConfigMap, so it cannot be judged")


def take_gates(container: Obj) -> dict[str, bool]:
    """Remove the flag that sets feature gates, and return them."""
    gates = _gates(container)
    for part in {"command", "args"} & set(container):
        pairs = zip(["", *container[part]], container[part], strict=False)
        container[part] = [word for before, word in pairs if _GATES not in (before, word.partition("=")[0])]
    return gates


def differences(wanted: Obj, found: Obj) -> list[str]:
    """The settings in which they differ, by their top keys."""
    ours, theirs = _flat(wanted), _flat(found)
    keys = {key for key in {*ours, *theirs} if ours.get(key) != theirs.get(key)}
    keys -= {key for key in _IF_ASKED if dig(wanted, *key.split(".")) is None}
    if _PODS_READY not in wanted and _lets_unready_pods_be(found):
        keys = {key for key in keys if key.partition(".")[0] != _PODS_READY}
    if not _only_excludes(dig(found, "managedJobsNamespaceSelector", "matchExpressions", default=())):
        keys.add("managedJobsNamespaceSelector")
    elif "managedJobsNamespaceSelector" not in wanted:
        keys.discard("managedJobsNamespaceSelector.matchExpressions")
    if set(ours.get(_EXTERNAL, ())) <= set(theirs.get(_EXTERNAL, ())):
        keys.discard(_EXTERNAL)
    if (_frameworks(found) - _frameworks(wanted)) & _BUILT_IN:
        keys.add("integrations")
    return sorted({key.partition(".")[0] for key in keys})


def fit(obj: Obj, found: Obj) -> None:
    """Opt a namespace in. Raises NotRun for a job of a kind that this Kueue does not manage."""
    labels = obj["metadata"].setdefault("labels", {})
    if obj["kind"] == "Namespace":
        labels |= dig(found, "managedJobsNamespaceSelector", "matchLabels", default={})
    group, kind = obj["apiVersion"].rpartition("/")[0], obj["kind"].lower()
    external = [each.lower().partition(".")[0] for each in dig(found, "integrations", "externalFrameworks", default=())]
    if QUEUE_LABEL in labels and not {kind, f"{group}/{kind}"} & {*_frameworks(found), *external}:
        raise NotRun(f"the cluster's own kueue has no integration for {obj['kind']}")


def _gates(container: Obj) -> dict[str, bool]:
    pairs = (each.partition("=") for value in flag_values(container, _GATES) for each in value.split(",") if each)
    return {name.strip(): value.strip().lower() in ("true", "t", "1") for name, _, value in pairs}


def _frameworks(config: Obj) -> set[str]:
    return set(dig(config, "integrations", "frameworks", default=()))


def _lets_unready_pods_be(config: Obj) -> bool:
    """Whether waitForPodsReady holds up no other job, and evicts none within a scenario's longest wait."""
    settings = config.get(_PODS_READY) or {}
    old = config.get("apiVersion", "").endswith("v1beta1")  # There it has a switch, and blocks by default.
    if old and not settings.get("enable"):
        return True
    # Zero stands for Kueue's default, which is five minutes or more, or for no limit.
    limits = [_seconds(settings.get(name) or "0s") for name in ("timeout", "recoveryTimeout")]
    return not settings.get("blockAdmission", old) and all(not each or each >= timeouts.PIPELINE for each in limits)


def _seconds(duration: str) -> float:
    """Of a duration as Go writes it."""
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)([mnuµ]?s|h|m)", duration))


def _only_excludes(expressions: list[Obj]) -> bool:
    return all(each["operator"] in ("NotIn", "DoesNotExist") for each in expressions)


def _flat(value: Obj, prefix: str = "") -> Obj:
    """An empty mapping can switch a feature on. `false` is the default of all but feature gates."""
    flat: Obj = {}
    for name, each in value.items():
        key = prefix + name
        if key in (*_OPERATIONAL, *_FITTED) or each is None or (each is False and prefix != "featureGates."):
            continue
        flat |= _flat(each, f"{key}.") if each and isinstance(each, dict) else {key: each}
    return {key: each for key, each in flat.items() if key != "featureGates"}
