"""The KubeRay operator."""

from contextlib import suppress
from dataclasses import dataclass

from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.history import Obj
from abeyance.kube import Kube
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.network.web import fetch
from abeyance.recorder import Watched, inert_template
from abeyance.systems.ray.kinds import API, cluster_spec, job_spec

_HEALTH_PORT, _DASHBOARD_PORT = 8082, 8265
#: KubeRay leaves alone what is another controller's to manage.
_IGNORED = {"suspend": True, "managedBy": "kueue.x-k8s.io/multikueue"}
_CLUSTER = cluster_spec(inert_template(), [])
#: Each adds to a pod something that waits for a real Ray.
_INJECTIONS = ("ENABLE_INIT_CONTAINER_INJECTION", "ENABLE_PROBES_INJECTION")


@dataclass(frozen=True)
class KubeRay(GoOperator):
    """The KubeRay operator, for `environment`."""

    name = "kuberay"
    container = "kuberay-operator"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "quay.io/kuberay/operator"
    readable = ("ray.io/ft-enabled",)
    watches = (Watched(API, "RayJob", job_spec(_CLUSTER) | _IGNORED), Watched(API, "RayCluster", _CLUSTER | _IGNORED))

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        container = container_of(deployments_of(objects)[0], self.container)
        kept = [each for each in container.get("env") or () if each["name"] not in _INJECTIONS]
        container["env"] = [*kept, *({"name": each, "value": "false"} for each in _INJECTIONS)]
        return {}, [f"{' and '.join(_INJECTIONS)} are false, since a scenario's pods run no Ray"]

    def ready(self, kube: Kube) -> bool:
        """It has no webhook, so only its pod, or its health port, shows more than that its kinds are served."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": API, "kind": "RayCluster", "metadata": metadata, "spec": _CLUSTER}
        return bool(kube.create(probe, dry_run=True))

    def on_host(self, pod: HostPod) -> None:
        health = f"127.0.0.1:{pod.port(_HEALTH_PORT)}"
        pod.set_flag("--health-probe-bind-address", health)
        pod.set_flag("--metrics-addr", "0")
        pod.set_flag("--enable-leader-election", "false")
        pod.set_flag("--use-kubernetes-proxy", "false")
        # It asks a RayJob's dashboard for news. Go resolves no name behind a proxy, and reaches loopback without it.
        closed = f"http://127.0.0.1:{pod.port(_DASHBOARD_PORT)}"
        pod.env |= {"HTTP_PROXY": closed, "HTTPS_PROXY": closed, "NO_PROXY": "", "no_proxy": ""}
        pod.changes.append("leader election and metrics are off, and calls to Ray go to a closed port on loopback")
        if any(each.lstrip("-").partition("=")[0] == "config" for each in pod.args):
            pod.isolate()  # With a configuration file it ignores those flags.
        else:
            pod.probes = [lambda _: _answers(health), self.ready]


def _answers(address: str) -> bool:
    with suppress(OSError):
        return fetch(f"http://{address}/readyz").status == 200
    return False
