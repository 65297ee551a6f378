"""Kubeflow's training operator, for PyTorchJobs, and its MPI operator."""

from dataclasses import dataclass

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.reference import parse_reference
from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.history import Obj, dig
from abeyance.kube import Kube, Ref
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.recorder import Watched, inert_template
from abeyance.systems.kubeflow.kinds import MPI_API, TRAINING_API

_CERTIFICATES = "/tmp/k8s-webhook-server/serving-certs"
#: The shipped limits, 20 and 5 requests a second, would pace scenarios that run side by side.
_UNPACED = ["--kube-api-qps=1000", "--kube-api-burst=2000"]


def _inert(specs: str, role: str) -> Obj:
    template = inert_template()
    template["spec"]["containers"][0]["name"] = "pytorch"  # The training operator accepts no other.
    return {"runPolicy": {"suspend": True}, specs: {role: {"replicas": 1, "template": template}}}


def _add_arguments(objects: list[Obj], arguments: list[str]) -> str:
    container_of(deployments_of(objects)[0]).setdefault("args", []).extend(arguments)
    return f"arguments added: {' '.join(arguments)}"


@dataclass(frozen=True)
class _TaggedInManifests(GoOperator):
    """Its images are not tagged with its releases' names. A release's own manifests have the tag."""

    def tag(self, release: str, artifacts: Artifacts) -> str:
        shipped = deployments_of(artifacts.tool_manifests(self.name, release, self.overlay))[0]
        return str(parse_reference(container_of(shipped, self.container)["image"]).tag)


@dataclass(frozen=True)
class TrainingOperator(_TaggedInManifests):
    """Kubeflow's training operator, for `environment`."""

    name = container = "training-operator"
    overlay = "manifests/overlays/standalone"
    built_at = "bin/manager"
    repository = "ghcr.io/kubeflow/training-v1/training-operator"
    watches = (Watched(TRAINING_API, "PyTorchJob", _inert("pytorchReplicaSpecs", "Master")),)

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        objects[:] = [each for each in objects if each["metadata"]["name"] != "mpijobs.kubeflow.org"]
        added = _add_arguments(objects, ["--enable-scheme=pytorchjob", *_UNPACED])
        return {}, ["its own MPIJob definition is left out, since the MPI operator's has the same name", added]

    def ready(self, kube: Kube) -> bool:
        """Its webhook fails closed, so an accepted job shows that it answers."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": TRAINING_API, "kind": "PyTorchJob", "metadata": metadata, "spec": self.watches[0].spec}
        return bool(kube.create(probe, dry_run=True))

    def on_host(self, pod: HostPod) -> None:
        pod.serve_webhooks(_CERTIFICATES, ca_name="training-operator-ca")
        pod.set_flag("--webhook-server-port", pod.port(9443))
        pod.env["TMPDIR"] = "/tmp"  # Its webhook server looks there for the certificates.
        pod.isolate(serve=pod.port(9443), mount=_CERTIFICATES)


@dataclass(frozen=True)
class MPIOperator(_TaggedInManifests):
    """Kubeflow's MPI operator, for `environment`."""

    name = container = "mpi-operator"
    overlay = "manifests/overlays/standalone"
    built_at = "_output/cmd/bin/mpi-operator.v2"
    repository = "docker.io/mpioperator/mpi-operator"
    watches = (Watched(MPI_API, "MPIJob", _inert("mpiReplicaSpecs", "Launcher")),)

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        return {}, [_add_arguments(objects, _UNPACED)]

    def ready(self, kube: Kube) -> bool:
        """It has no webhook, and sets to work once it holds its lease."""
        lease = kube.get(Ref("coordination.k8s.io/v1", "Lease", self.name, self.name))
        return bool(dig(lease, "spec", "holderIdentity"))

    def on_host(self, pod: HostPod) -> None:
        pod.isolate()
