"""What every pod of a scenario has, whatever it asks for."""

from abeyance.backends import POD_IMAGE
from abeyance.history import Obj
from abeyance.scenario.handle import EXIT, READY

#: On a real kubelet the pod reads its own annotations, and does what kwok's stages do on a fake one.
_SCRIPT = f"""trap 'exit 143' TERM
until code=$(sed -n 's|^{EXIT}="\\(.*\\)"|\\1|p' /pod/annotations); [ -n "$code" ]; do sleep 0.3 & wait; done
exit "$code"
"""


def usual_container() -> Obj:
    return {
        "image": POD_IMAGE,
        "command": ["sh", "-c", _SCRIPT],
        "readinessProbe": {
            "exec": {"command": ["sh", "-c", f"! grep -q '^{READY}=\"false\"' /pod/annotations"]},
            "periodSeconds": 1,
            "failureThreshold": 1,
            "timeoutSeconds": 10,
        },
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "pod", "mountPath": "/pod"}],
    }


def usual_spec() -> Obj:
    own_annotations = {"path": "annotations", "fieldRef": {"fieldPath": "metadata.annotations"}}
    return {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 2,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "volumes": [{"name": "pod", "downwardAPI": {"items": [own_annotations]}}],
    }
