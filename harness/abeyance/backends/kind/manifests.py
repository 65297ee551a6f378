"""What kind changes in an operator's manifests, so that only the operator's own faults restart it."""

import json
from contextlib import suppress

from abeyance.errors import InputError
from abeyance.files import parse_yaml
from abeyance.history import Obj, dig
from abeyance.kube.deployments import container_of, deployments_of, pod_of

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
#: On the control plane, whatever taints a scenario gives that node.
ANCHORED = {"nodeSelector": {CONTROL_PLANE: ""}, "tolerations": [{"operator": "Exists"}]}


def adapt(objects: list[Obj], container_name: str, image: str) -> list[str]:
    """Returns each change in words."""
    deployment, *companions = deployments_of(objects)
    container = container_of(deployment, container_name)
    container["image"] = image
    changes = [f"its image is {image}, loaded into the control plane, where it runs and tolerates every taint"]
    changes += _settle(deployment, container, "100m")
    if deployment["spec"].get("replicas", 1) == 1 and _end_elections(objects, container):
        changes.append("leader election is off: on a busy machine it would lose its lease, and exit")
    for each in companions:
        _settle(each, container_of(each), "50m")
    if companions:
        changes.append("its other Deployments are placed and probed likewise, and request 50m of CPU")
    if _end_claims(objects):
        changes.append("an emptyDir takes the place of each volume claim, since a node image may have no provisioner")
    return changes


def _settle(deployment: Obj, container: Obj, cpu: str) -> list[str]:
    pod_of(deployment).update(ANCHORED)
    container["imagePullPolicy"] = "IfNotPresent"
    changes = []
    if requests := dig(container, "resources", "requests"):
        requests["cpu"] = cpu
        changes.append(f"it requests {cpu} of CPU, to leave room on a small machine")
    if container.pop("livenessProbe", None):
        changes.append("it has no liveness probe, so that only a crash restarts it")
    if probe := container.get("readinessProbe"):
        probe |= {"initialDelaySeconds": 0, "periodSeconds": 1, "failureThreshold": 3600}
        changes.append("its readiness is probed each second, and outlasts a pause")
    return changes


def _end_claims(objects: list[Obj]) -> bool:
    """Says whether there were any."""
    claims = {each["metadata"]["name"] for each in objects if each["kind"] == "PersistentVolumeClaim"}
    objects[:] = [each for each in objects if each["kind"] != "PersistentVolumeClaim"]
    for deployment in deployments_of(objects):
        for volume in dig(deployment, "spec", "template", "spec", "volumes", default=()):
            if dig(volume, "persistentVolumeClaim", "claimName") in claims:
                del volume["persistentVolumeClaim"]
                volume["emptyDir"] = {}
    return bool(claims)


def _end_elections(objects: list[Obj], container: Obj) -> bool:
    """In either place where controller-runtime's operators turn it on. Says whether it was on."""
    flags = [each for each in container.get("args", ()) if each in ("--leader-elect", "--leader-elect=true")]
    for flag in flags:
        container["args"][container["args"].index(flag)] = "--leader-elect=false"
    found = bool(flags)
    for data in (each.get("data", {}) for each in objects if each["kind"] == "ConfigMap"):
        for name in [name for name, text in data.items() if "leaderElect" in text]:
            with suppress(InputError):
                config = dig(parse_yaml(data[name], name), 0)
                if dig(config, "leaderElection", "leaderElect"):
                    config["leaderElection"]["leaderElect"] = False
                    data[name], found = json.dumps(config, indent=2), True
    return found
