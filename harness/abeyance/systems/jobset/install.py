"""The JobSet controller."""

from dataclasses import dataclass

from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.history import dig
from abeyance.kube import Kube
from abeyance.recorder import Watched, inert_template
from abeyance.systems.jobset.kinds import API
from abeyance.systems.kueue.install.component import on_loopback

_INERT = {"suspend": True, "replicatedJobs": [{"name": "main", "template": {"spec": {"template": inert_template()}}}]}


@dataclass(frozen=True)
class JobSetOperator(GoOperator):
    """The JobSet operator, for `environment`."""

    name = "jobset"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "registry.k8s.io/jobset/jobset"
    readable = ("jobset.sigs.k8s.io/", "targetReplicatedJobs", "operator", "terminalState")
    watches = (Watched(API, "JobSet", _INERT),)

    def ready(self, kube: Kube) -> bool:
        """Only its webhook gives a JobSet a success policy."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": API, "kind": "JobSet", "metadata": metadata, "spec": _INERT}
        return bool(dig(kube.create(probe, dry_run=True), "spec", "successPolicy"))

    def on_host(self, pod: HostPod) -> None:
        off = {"metrics": {"bindAddress": "0"}, "internalCertManagement": {"enable": False}}
        on_loopback(pod, "jobset-ca", off)
        pod.changes.append("leader election, metrics and its own management of certificates are off")
