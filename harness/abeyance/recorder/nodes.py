"""What a history keeps of nodes, and of other people's pods on them."""

import hashlib

from abeyance.history import FOREIGN_POD, Obj, dig
from abeyance.recorder.readable import NODE_STATUS


def without_heartbeats(node: Obj) -> object:
    """Equal for two versions of a Node if the later one only shows that it is alive."""
    metadata = {key: each for key, each in node["metadata"].items() if key not in ("resourceVersion", "managedFields")}
    status = {key: each for key, each in dig(node, "status", default={}).items() if key in NODE_STATUS}
    status["conditions"] = [each | {"lastHeartbeatTime": None} for each in status.get("conditions") or ()]
    return metadata, node.get("spec"), status


def footprint(pod: Obj) -> Obj:
    """What someone else's pod takes of its node, and nothing that tells whose it is or what it runs."""
    name = hashlib.sha256(pod["metadata"]["uid"].encode()).hexdigest()[:12]
    spec = {key: each for key, each in pod["spec"].items() if key in ("nodeName", "overhead", "resources")}
    for part in {"containers", "initContainers"} & set(pod["spec"]):
        spec[part] = [
            {"resources": {"requests": dig(each, "resources", "requests", default={})}}
            | ({"restartPolicy": each["restartPolicy"]} if "restartPolicy" in each else {})
            for each in pod["spec"][part]
        ]
    ended = dig(pod, "status", "phase") in ("Succeeded", "Failed")
    return {
        "apiVersion": "abeyance.dev/v1",
        "kind": FOREIGN_POD,
        "metadata": {"name": name, "uid": name, "resourceVersion": pod["metadata"]["resourceVersion"]},
        "spec": spec,
        "status": {"phase": "Succeeded" if ended else "Running"},
    }


def without_version(obj: Obj) -> object:
    return obj["spec"], obj["status"]
