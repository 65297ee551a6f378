"""Kueue."""

import json
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from abeyance.artifacts import Artifacts, Source, cache
from abeyance.artifacts.sources import executable
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.errors import NotRun
from abeyance.files import write_private
from abeyance.history import Obj, dig
from abeyance.judge.job_kind import JobKind
from abeyance.kube import Kube
from abeyance.recorder import MARKER_NAME, NODES, Watched, inert_template
from abeyance.scrub import scrub
from abeyance.systems.kueue.install import chart, found, reliance, visibility
from abeyance.systems.kueue.install.assembly import assemble
from abeyance.systems.kueue.install.configuration import FILE, frameworks, merged
from abeyance.systems.kueue.install.own import OwnFile, lacking_gate, refusal

API = "kueue.x-k8s.io/v1beta2"
#: The API version that Kueue converts to and from v1beta2.
OLD_API = "kueue.x-k8s.io/v1beta1"
METRICS_PORT = 8443

_CERTIFICATES = "/tmp/k8s-webhook-server/serving-certs"


@dataclass(frozen=True, init=False)
class Kueue(GoOperator):
    """Kueue, with the keyword arguments merged into its Configuration: `Kueue(fairSharing={...})`."""

    name = "kueue"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "registry.k8s.io/kueue/kueue"
    parts = ("kueuectl", "config", "values")
    readable = (
        *("Workload", "LocalQueue", "ClusterQueue", "Cohort", "ResourceFlavor", "Topology", "WorkloadPriorityClass"),
        *("AdmissionCheck", "MultiKueueCluster", "ProvisioningRequest", "ProvisioningRequestConfig", "kueue.x-k8s.io/"),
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
        # A marker of either would wake Kubernetes' controller and Kueue's webhooks at every fence.
        Watched("apps/v1", "Deployment", standing=True),
        Watched("apps/v1", "StatefulSet", standing=True),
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
        if file := OwnFile.of(source):
            file.read()

    @classmethod
    def manifests(cls, artifacts: Artifacts) -> list[Obj]:
        file = OwnFile.of(artifacts.source(cls.name))
        if not (file and file.part == "values"):
            return super().manifests(artifacts)
        folder = cls._chart(artifacts)
        return chart.render(chart.fitted(file.read(), folder, file.given)[0], folder, file.given, artifacts)

    @classmethod
    def _chart(cls, artifacts: Artifacts) -> Path:
        if checkout := artifacts.source(cls.name).checkout:
            return checkout / chart.FOLDER
        return artifacts.tool_folder(cls.name, str(cls.release(artifacts)), chart.FOLDER)

    def package(self, artifacts: Artifacts) -> Package:
        """The visibility server costs a process a sandbox, so there it runs only if its gate is asked for by name."""
        shipped, source, asked = super().package(artifacts), artifacts.source(self.name), json.loads(self.overrides)
        file = OwnFile.of(source)
        origin = (
            file.given if file else scrub(source.manifests or "") or str(source.checkout or self.release(artifacts))
        )
        made = assemble(shipped.objects, self.container, asked, file, origin)
        if file and file.part == "values":
            made.departures[:0] = chart.fitted(file.read(), self._chart(artifacts), origin)[1]
        label = file.label if file else ""
        info = replace(
            shipped.info,
            digest=cache.fingerprint([shipped.info.digest, made.config, label, made.departures]),
            config=made.config,
            changes=made.changes,
            settings=label,
            departures=made.departures,
        )
        package = replace(
            shipped,
            info=info,
            read_config=found.read,
            differences=partial(found.differences, asked, made.given),
            fit=partial(reliance.fit, asked),
            last=True,
            obstacle=reliance.reason(made.contradictions),
            # One job that is not ready would hold up those of every other scenario.
            exclusive=bool(dig(made.config, *reliance.BLOCKING) and not dig(asked, *reliance.BLOCKING)),
        )
        # A supplied build that cannot load the manifests that came with it has failed.
        if file or (source.manifests and not source.supplied):
            package = replace(package, refusal=partial(refusal, origin, made.added))
        elif not source.supplied:
            package = replace(package, refusal=partial(lacking_gate, origin, asked))
        if not dig(asked, "featureGates", visibility.GATE):
            return package
        return replace(
            package,
            ready=lambda kube: self.ready(kube) and visibility.available(kube),
            on_host=lambda pod: self._on_loopback(pod, visibility.serve(pod)),
            obstacle=package.obstacle or visibility.obstacle(info.version, artifacts.settings.backend),
        )

    def for_kinds(self, kinds: Sequence[JobKind]) -> "Kueue":
        """As shipped, it integrates every kind that it knows, and must be told of the others."""
        return self._integrating("externalFrameworks", [each for each in kinds if each.external])

    def _integrating(self, field: str, kinds: Sequence[JobKind]) -> "Kueue":
        asked, changed = json.loads(self.overrides), copy(self)
        names = [*dig(asked, "integrations", field, default=()), *(each.framework for each in kinds)]
        if kinds:
            Kueue.__init__(changed, **merged(asked, {"integrations": {field: list(dict.fromkeys(names))}}))
        return changed

    def require(self, config: Obj, relied_on: Sequence[Obj]) -> None:
        config = merged(config, {"integrations": {"frameworks": frameworks(config)}})
        reasons = [each for wanted in relied_on for each in reliance.contradictions(wanted, config)]
        if reason := reliance.reason([*reasons, *reliance.of_every_scenario(config, json.loads(self.overrides))]):
            raise NotRun(reason)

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
        on_loopback(pod, "kueue-ca", own | {"pprofBindAddress": ""} | settings)


def on_loopback(pod: HostPod, ca_name: str, settings: Obj) -> None:
    """Move the servers in a Configuration of the shape that Kueue and JobSet share, and merge `settings` into it."""
    file = Path(pod.flag("--config") or pod.path(FILE))
    config = pod.read_config(file)
    certificates = pod.serve_webhooks(_CERTIFICATES, ca_name=ca_name)
    webhook_port = pod.port(dig(config, "webhook", "port", default=9443))
    loopback = {
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": str(certificates)},
        "health": {"healthProbeBindAddress": f"127.0.0.1:{pod.port(8081)}"},
        "leaderElection": _election(pod, config.get("leaderElection") or {}),
    }
    write_private(file, merged(config, loopback | settings))


def _election(pod: HostPod, configured: Obj) -> Obj:
    if not (pod.mirrored and configured.get("leaderElect", True)):
        pod.changes.append("leader election is off, so that a restart does not wait out the lease")
        return {"leaderElect": False}
    pod.elected = True
    pod.changes.append("its lease lasts a day, so that a busy or sleeping machine does not cost it the lead")
    return {"resourceNamespace": pod.namespace, "leaseDuration": "24h", "renewDeadline": "23h"}
