"""Fitting pods, and the images that they name, to real kubelets."""

import base64
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from abeyance.backends.base import POD_IMAGE
from abeyance.errors import InputError
from abeyance.files import read_text
from abeyance.history import Obj, dig
from abeyance.kube.deployments import deployments_of
from abeyance.recorder import inert_template

PULL_SECRET = "abeyance-pull"
_NOBODY = 65534


def shell_pod(container: str, metadata: Obj, *script: str) -> Obj:
    """A pod of our own that runs a script, with any arguments."""
    spec = inert_template()["spec"]
    del spec["schedulingGates"]
    spec["containers"][0] |= {"name": container, "image": POD_IMAGE, "command": ["sh", "-c", *script]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def pod_specs(value: object) -> Iterator[Obj]:
    """Every pod spec within an object of any kind."""
    if isinstance(value, dict) and isinstance(value.get("containers"), list):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from pod_specs(each)


def fit_pod(spec: Obj, *, image: str | None, pull_secret: bool, assigns_users: bool) -> None:
    """A kubelet refuses a root image under `runAsNonRoot`, so ours get a user, unless the cluster assigns one."""
    own = [each for each in (*spec["containers"], *spec.get("initContainers", ())) if each.get("image") == POD_IMAGE]
    for container in own if image else ():
        container |= {"image": image, "imagePullPolicy": "IfNotPresent"}
    if own and not assigns_users and dig(spec, "securityContext", "runAsNonRoot"):
        spec["securityContext"].setdefault("runAsUser", _NOBODY)
    if pull_secret and {"name": PULL_SECRET} not in spec.setdefault("imagePullSecrets", []):
        spec["imagePullSecrets"].append({"name": PULL_SECRET})


def confine(spec: Obj, selector: dict[str, str]) -> None:
    """Keep a pod on these nodes. Not by its node selector, which is what scenarios watch Kueue edit."""
    affinity = spec.setdefault("affinity", {}).setdefault("nodeAffinity", {})
    required = affinity.setdefault("requiredDuringSchedulingIgnoredDuringExecution", {"nodeSelectorTerms": [{}]})
    wanted = [{"key": key, "operator": "In", "values": [value]} for key, value in selector.items()]
    for term in required["nodeSelectorTerms"]:
        present = term.setdefault("matchExpressions", [])
        present += [each for each in wanted if each not in present]


def pull_secret(file: Path, namespace: str = "") -> Obj:
    """The Secret that holds the logins in a Docker config.json."""
    try:
        logins = {host: each for host, each in json.loads(read_text(file.expanduser()))["auths"].items() if each}
    except (ValueError, LookupError, TypeError, AttributeError):
        logins = {}
    if not logins:
        raise InputError(f'{file}: no login under "auths"; `podman login --authfile FILE` writes such a file')
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": PULL_SECRET, "namespace": namespace},
        "type": "kubernetes.io/dockerconfigjson",
        "data": {".dockerconfigjson": base64.b64encode(json.dumps({"auths": logins}).encode()).decode()},
    }


def rename_images(objects: list[Obj], names: Mapping[str, str]) -> None:
    """Wherever one stands whole: in a container, a variable or an argument."""

    def renamed(value: object) -> object:
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return names.get(value, value) if isinstance(value, str) else value

    for each in deployments_of(objects):
        each["spec"] = renamed(each["spec"])
