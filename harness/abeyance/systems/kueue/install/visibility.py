"""Kueue's visibility server: running it as a process, and knowing that the API server has taken it up."""

import time

from abeyance.backends import Need, backend_named
from abeyance.backends.host_pod import HostPod
from abeyance.history import Obj, is_true
from abeyance.judge.versions import within
from abeyance.kube import Kube, Ref

GATE = "VisibilityOnDemand"
GROUP = "visibility.kueue.x-k8s.io"

_PORT = 8082
#: It must write here.
_CERTIFICATES = "/visibility"


def obstacle(version: str | None, backend: str) -> str:
    """Why this backend cannot run that version's server, if it cannot."""
    if Need.CONTAINERS in backend_named(backend).offers or within(version, ">=0.17"):
        return ""
    return "before v0.17, Kueue's visibility server cannot be bound to loopback: use --backend kind"


def serve(pod: HostPod) -> Obj:
    """Fit the process to serving the API on loopback. Returns the settings that Kueue needs for it."""
    pod.path(_CERTIFICATES).mkdir(parents=True, exist_ok=True)
    pod.isolate(mount=_CERTIFICATES, network=False)
    pod.set_flag("--kubeconfig", pod.kubeconfig)  # The visibility server does not read KUBECONFIG.
    pod.serve_apis()
    pod.changes.append(f"a private mount namespace gives it {_CERTIFICATES}")
    return {"visibilityServer": {"bindAddress": "127.0.0.1", "bindPort": pod.port(_PORT)}}


def available(kube: Kube) -> bool:
    services = kube.list(Ref("apiregistration.k8s.io/v1", "APIService"))[0]
    waiting = [each for each in services if each["spec"].get("group") == GROUP and not is_true(each, "Available")]
    for each in waiting:  # The API server tries again after a change, and otherwise backs off for up to 30 s.
        kube.patch(Ref.of(each), {"metadata": {"annotations": {"abeyance.dev/nudge": str(int(time.time()))}}})
    return not waiting and bool(kube.request("GET", f"/apis/{GROUP}/v1beta2"))
