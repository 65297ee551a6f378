"""Kubeflow Trainer's controller."""

from dataclasses import dataclass
from pathlib import Path

from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.errors import InputError
from abeyance.files import write_private
from abeyance.history import Obj, dig
from abeyance.kube import Kube
from abeyance.recorder import MARKER_NAME, Watched
from abeyance.systems.kueue.install.configuration import merged
from abeyance.systems.trainer.kinds import API

_CERTIFICATES = "/tmp/k8s-webhook-server/serving-certs"
#: It has no steps, so a TrainJob of it adds nothing to the JobSet marker, which has the same name.
_EMPTY_RUNTIME: Obj = {"template": {"spec": {}}}


@dataclass(frozen=True)
class Trainer(GoOperator):
    """Kubeflow Trainer, for `environment`. It needs `JobSetOperator` beside it."""

    name = "trainer"
    overlay = "manifests/overlays/manager"
    built_at = "bin/manager"
    repository = "ghcr.io/kubeflow/trainer/trainer-controller-manager"
    watches = (
        Watched(API, "TrainJob", {"suspend": True, "runtimeRef": {"kind": "TrainingRuntime", "name": MARKER_NAME}}),
        Watched(API, "TrainingRuntime", _EMPTY_RUNTIME, used_by="TrainJob"),
    )

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        return {}, ["the JobSet operator that its manifests bring is left out, since that is a component of its own"]

    def ready(self, kube: Kube) -> bool:
        """Its webhook fails closed, and starts after its controllers."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": API, "kind": "TrainingRuntime", "metadata": metadata, "spec": _EMPTY_RUNTIME}
        return bool(kube.create(probe, dry_run=True))

    def on_host(self, pod: HostPod) -> None:
        if not (given := pod.flag("--config")):
            raise InputError("trainer: its manifests give it no --config=FILE, so its ports cannot move to loopback")
        config = pod.read_config(Path(given))
        pod.serve_webhooks(_CERTIFICATES, ca_name="kubeflow-trainer-ca")
        pod.env["TMPDIR"] = str(pod.path("/tmp"))  # Its webhook server looks there for the certificates.
        port = pod.port(dig(config, "webhook", "port", default=9443))
        loopback = {
            "webhook": {"host": "127.0.0.1", "port": port},
            "health": {"healthProbeBindAddress": f"127.0.0.1:{pod.port(8081)}"},
            "metrics": {"bindAddress": "0"},
            "leaderElection": {"leaderElect": False},
            "certManagement": {"enable": False},
        }
        write_private(Path(given), merged(config, loopback))
        pod.changes.append("leader election, metrics and its own management of certificates are off")
        if "TrainJobStatus" in f"{config.get('featureGates')} {pod.args}":
            pod.isolate(serve=port)  # That gate's server listens on every interface.
