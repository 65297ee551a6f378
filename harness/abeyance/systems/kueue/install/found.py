"""The Configuration of a Kueue that someone else installed, which is never changed."""

from abeyance.errors import NotRun
from abeyance.history import Obj, dig
from abeyance.kube import Kube, Ref
from abeyance.kube.deployments import flag_values
from abeyance.systems.kueue.install import configuration, reliance, visibility
from abeyance.systems.kueue.install.configuration import Key, frameworks, leaves, same

#: How it is run, as opposed to what it decides.
_OPERATIONAL = (
    *("apiVersion", "kind", "namespace", "health", "webhook", "leaderElection", "controller", "clientConnection"),
    *("internalCertManagement", "pprofBindAddress", "tls", "visibilityServer", "metrics.bindAddress"),
)
#: What scenarios ask for although it is the default.
_DEFAULTS = {"featureGates": {visibility.GATE: True}, "integrations": {"frameworks": ["batch/job"]}}


def read(kube: Kube, deployment: Obj, container: Obj) -> Obj:
    """Raises NotRun if it is not in a ConfigMap."""
    file = dig(flag_values(container, "--config"), -1, default="")
    volumes = {each["name"]: each for each in dig(deployment, "spec", "template", "spec", "volumes", default=())}
    for mount in container.get("volumeMounts", ()):
        holder, at = dig(volumes[mount["name"]], "configMap", "name"), mount["mountPath"].rstrip("/")
        if holder and (file == at or file.startswith(f"{at}/")):
            data = kube.get(Ref("v1", "ConfigMap", holder, deployment["metadata"]["namespace"])).get("data", {})
            if text := data.get(mount.get("subPath") or file.removeprefix(f"{at}/")):
                config = configuration.in_v1beta2(configuration.parse(text, f"ConfigMap {holder}"))
                gates = configuration.flag_gates(container, f"Deployment {deployment['metadata']['name']}")
                config = configuration.merged(config, {"featureGates": gates} if gates else {})
                return dict(configuration.without_credentials(config))
    raise NotRun("the cluster's own kueue takes its Configuration from no ConfigMap, so it cannot be judged")


def differences(asked: Obj, given: Obj | None, found: Obj) -> list[str]:
    """The settings that are not as the scenario has `asked`, or not as in the file that the user has `given`."""
    held = configuration.merged(_DEFAULTS, found)
    lacking = reliance.unset(asked, held)
    keys = {key for key, value in lacking.items() if value is not False or key[0] == "featureGates"}
    keys |= {key for key, value in leaves(asked) if reliance.contradictions(_nested(key, value), held)}
    if dig(found, *reliance.BLOCKING) and not dig(asked, *reliance.BLOCKING):
        keys.add(reliance.BLOCKING)  # Other people's jobs would hold up the scenario's, and the reverse.
    if found.get("manageJobsWithoutQueueName") and "pod" in frameworks(found):
        keys.add(("manageJobsWithoutQueueName",))  # It would hold the backend's trial pod.
    if given is not None:
        ours, theirs = _deciding(given), _deciding(found)
        keys |= {key for key in {*ours, *theirs} if not same(ours.get(key), theirs.get(key))}
    return sorted(".".join(key) for key in keys)


def _nested(key: Key, value: object) -> Obj:
    return {key[0]: _nested(key[1:], value) if key[1:] else value}


def _deciding(config: Obj) -> dict[Key, object]:
    """`false` is the default of all but feature gates."""
    return {
        key: sorted(value) if key in (reliance.FRAMEWORKS, reliance.EXTERNAL) else value
        for key, value in leaves(config)
        if {key[0], ".".join(key)}.isdisjoint(_OPERATIONAL) and key != ("featureGates",)
        if value is not False or key[0] == "featureGates"
    }
