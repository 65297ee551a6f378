"""The kinds that are recorded, each with an inert object that a fence can touch."""

from dataclasses import dataclass, field

from abeyance.history import Obj
from abeyance.kube import Ref

#: The name of every marker, and of their namespace.
MARKER_NAME = "abeyance-marker"
#: Begins the name of each object of an obligation's witness, and of its namespace. Like markers, they are not recorded.
WITNESS_PREFIX = "abeyance-witness-"
#: On the Deployment and pod that mirror an operator's process. They are not recorded either.
MIRROR_LABEL = "abeyance.dev/mirror"
_LABELS = {"app.kubernetes.io/managed-by": "abeyance"}
MARKER_NAMESPACE: Obj = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": MARKER_NAME, "labels": _LABELS}}


@dataclass(frozen=True)
class Watched:
    """A kind to record. `spec` is that of an object that does nothing; without one, fences wait for a bookmark."""

    api_version: str
    kind: str
    spec: Obj | None = field(default=None, compare=False)
    #: The kind that keeps it from being deleted. Teardown removes that first.
    used_by: str = ""
    #: Whether it is part of a cluster's set-up, with few objects that seldom change. A fence then writes nothing, and
    #: compares a list with what has arrived. If we may not watch it, it is not recorded.
    standing: bool = False

    @property
    def ref(self) -> Ref:
        return Ref(self.api_version, self.kind)

    def marker(self, *, namespaced: bool) -> Obj:
        metadata = {"name": MARKER_NAME, "labels": _LABELS} | ({"namespace": MARKER_NAME} if namespaced else {})
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, "spec": self.spec}


def inert_template() -> Obj:
    """A pod template that is never scheduled, and that the restricted Pod Security level admits."""
    container = {
        "name": "marker",
        "image": "marker.invalid/never-pulled",
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "spec": {
            "containers": [container],
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "schedulingGates": [{"name": "abeyance.dev/marker"}],
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        }
    }


#: Of all kinds a marker would disturb most: every controller that places pods wakes when a node changes.
NODES = Watched("v1", "Node", standing=True)

CORE_KINDS = (
    Watched("v1", "Pod", inert_template()["spec"]),
    Watched("v1", "LimitRange", {"limits": [{"type": "PersistentVolumeClaim", "min": {"storage": "1"}}]}),
    Watched("batch/v1", "Job", {"suspend": True, "template": inert_template()}),
)
