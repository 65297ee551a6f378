"""The LeaderWorkerSet controller."""

from dataclasses import dataclass

from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.history import dig
from abeyance.kube import Kube
from abeyance.recorder import Watched, inert_template
from abeyance.systems.kueue.install.component import on_loopback
from abeyance.systems.lws.kinds import API, PREFIX, groups
from abeyance.systems.serving.kinds import restarting

_INERT = groups(0, 1, restarting(inert_template()))


@dataclass(frozen=True)
class LeaderWorkerSetOperator(GoOperator):
    """The LeaderWorkerSet operator, for `environment`."""

    name = "lws"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "registry.k8s.io/lws/lws"
    readable = (PREFIX,)
    watches = (Watched(API, "LeaderWorkerSet", _INERT),)

    def ready(self, kube: Kube) -> bool:
        """Only its webhook says how a rollout proceeds."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": API, "kind": "LeaderWorkerSet", "metadata": metadata, "spec": _INERT}
        return bool(dig(kube.create(probe, dry_run=True), "spec", "rolloutStrategy", "rollingUpdateConfiguration"))

    def on_host(self, pod: HostPod) -> None:
        on_loopback(pod, "lws-ca", {"metrics": {"bindAddress": "0"}, "internalCertManagement": {"enable": False}})
        pod.changes.append("metrics and its own management of certificates are off")
