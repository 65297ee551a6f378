"""Kueue."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from abeyance.artifacts import Artifacts, Source
from abeyance.artifacts.sources import executable
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.errors import InputError
from abeyance.files import parse_yaml, write_private
from abeyance.history import Obj, dig
from abeyance.kube import Kube
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.recorder import MARKER_NAME, NODES, Watched, inert_template
from abeyance.systems.kueue.install import found, visibility

API = "kueue.x-k8s.io/v1beta2"
OLD_API = "kueue.x-k8s.io/v1beta1"
METRICS_PORT = 8443

_CONFIG_FILE = "controller_manager_config.yaml"
_CERTIFICATES = "/tmp/k8s-webhook-server/serving-certs"
#: The shipped limit of 50 requests a second would pace scenarios that run side by side.
_ALWAYS = {"clientConnection": {"qps": 1000, "burst": 2000}}


@dataclass(frozen=True, init=False)
class Kueue(GoOperator):
    """Kueue, with the keyword arguments merged into its shipped Configuration: `Kueue(fairSharing={...})`."""

    name = "kueue"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "registry.k8s.io/kueue/kueue"
    parts = ("kueuectl",)
    readable = (
        *("Workload", "LocalQueue", "ClusterQueue", "Cohort", "ResourceFlavor", "Topology", "WorkloadPriorityClass"),
        *("AdmissionCheck", "MultiKueueCluster", "kueue.x-k8s.io/"),
    )
    #: Kueue releases a queue or a flavor at once if its users have gone first, and otherwise only after a second.
    watches: ClassVar[tuple[Watched, ...]] = (
        Watched(API, "Workload", {"active": False, "podSets": [{"name": "main", "template": inert_template()}]}),
        Watched(API, "LocalQueue", {"clusterQueue": MARKER_NAME}),
        Watched(API, "ClusterQueue", {"stopPolicy": "Hold"}, used_by="Workload"),
        Watched(API, "Cohort", {}),
        Watched(API, "ResourceFlavor", {}, used_by="ClusterQueue"),
        Watched(API, "AdmissionCheck", {"controllerName": "abeyance.dev/marker"}, used_by="ClusterQueue"),
        # Kueue acts on a namespace's change only if its labels then match other ClusterQueues.
        Watched("v1", "Namespace", {}),
        NODES,
        Watched(API, "Topology", used_by="ResourceFlavor", standing=True),
        Watched(API, "WorkloadPriorityClass", standing=True),
        Watched("scheduling.k8s.io/v1", "PriorityClass", standing=True),
        Watched("node.k8s.io/v1", "RuntimeClass", standing=True),
    )

    #: JSON, to be hashable.
    overrides: str

    def __init__(self, **overrides: Any) -> None:
        object.__setattr__(self, "overrides", json.dumps(overrides, sort_keys=True))

    @classmethod
    def check(cls, source: Source) -> None:
        super().check(source)
        if given := source.extra.get("kueuectl"):
            executable("kueue.kueuectl", given, source.option)

    def package(self, artifacts: Artifacts) -> Package:
        """The visibility server costs a process a sandbox, so there it runs only if its gate is asked for by name."""
        shipped = super().package(artifacts)
        differences = partial(found.differences, shipped.info.config)
        package = replace(shipped, read_config=found.read, differences=differences, fit=found.fit, last=True)
        if not dig(json.loads(self.overrides), "featureGates", visibility.GATE):
            return package
        return replace(
            package,
            ready=lambda kube: self.ready(kube) and visibility.available(kube),
            on_host=lambda pod: self._on_loopback(pod, visibility.serve(pod)),
        )

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        holder = next((each for each in objects if dig(each, "data", _CONFIG_FILE)), None)
        if not holder:
            raise InputError(f"Kueue's manifests have no ConfigMap with {_CONFIG_FILE}")
        overrides = merged(_ALWAYS, json.loads(self.overrides))
        changes = [f"Configuration: {key} is {json.dumps(value)}" for key, value in overrides.items()]
        config = parse_yaml(holder["data"][_CONFIG_FILE], _CONFIG_FILE)[0]
        # Judging reads gates from the Configuration, and Kueue will not start with some there and some in a flag.
        if gates := found.take_gates(container_of(deployments_of(objects)[0], self.container)):
            config = merged(config, {"featureGates": gates})
            changes.append("the feature gates of its flag are in its Configuration")
        config = merged(config, overrides)
        holder["data"][_CONFIG_FILE] = json.dumps(config, indent=2)
        return config, changes

    def ready(self, kube: Kube) -> bool:
        """`/readyz` passes too early. A finalizer in this answer shows that admission and conversion both work."""
        probe = {"apiVersion": OLD_API, "kind": "ClusterQueue", "metadata": {"name": "abeyance-probe"}, "spec": {}}
        return bool(kube.create(probe, dry_run=True)["metadata"].get("finalizers"))

    def on_host(self, pod: HostPod) -> None:
        self._on_loopback(pod, {"featureGates": {visibility.GATE: False}})
        pod.leave_out("APIService")
        pod.changes.append(
            "the visibility server is off and its APIServices are left out: it must write to /visibility"
        )

    def _on_loopback(self, pod: HostPod, settings: Obj) -> None:
        own = {"namespace": pod.namespace, "metrics": {"bindAddress": f"127.0.0.1:{pod.port(METRICS_PORT)}"}}
        on_loopback(pod, "kueue-ca", own | settings)
        pod.changes.append("leader election is off, so that a restart does not wait out the lease")


def on_loopback(pod: HostPod, ca_name: str, settings: Obj) -> None:
    """Move the servers in a Configuration of the shape that Kueue and JobSet share, and merge `settings` into it."""
    file = Path(pod.flag("--config") or pod.path(_CONFIG_FILE))
    config = pod.read_config(file)
    certificates = pod.serve_webhooks(_CERTIFICATES, ca_name=ca_name)
    webhook_port = pod.port(dig(config, "webhook", "port", default=9443))
    loopback = {
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": str(certificates)},
        "health": {"healthProbeBindAddress": f"127.0.0.1:{pod.port(8081)}"},
        "leaderElection": {"leaderElect": False},
    }
    write_private(file, merged(config, loopback | settings))


def merged(base: Obj, overrides: Obj) -> Obj:
    """Mappings merge; anything else replaces."""
    result = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result
