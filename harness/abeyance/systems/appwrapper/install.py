"""The AppWrapper controller."""

import json
from dataclasses import dataclass

from abeyance.backends.host_pod import HostPod
from abeyance.environments.operator import GoOperator
from abeyance.files import parse_yaml
from abeyance.history import dig
from abeyance.kube import Kube
from abeyance.recorder import MARKER_NAME, Watched, inert_template
from abeyance.systems.appwrapper.kinds import API
from abeyance.systems.kueue.install.configuration import merged

_CERTIFICATES = "/tmp/k8s-webhook-server/serving-certs"
#: No setting moves it, or confines it to loopback.
_WEBHOOK_PORT = 9443
_POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": MARKER_NAME}, **inert_template()}
_INERT = {"suspend": True, "components": [{"template": _POD}]}


@dataclass(frozen=True)
class AppWrapperOperator(GoOperator):
    """The AppWrapper controller, for `environment`."""

    name = "appwrapper"
    overlay = "config/default"
    built_at = "bin/manager"
    repository = "quay.io/ibm/appwrapper"
    readable = ("podSets",)
    watches = (Watched(API, "AppWrapper", _INERT),)

    def ready(self, kube: Kube) -> bool:
        """Only its webhook labels an AppWrapper with the user who made it."""
        metadata = {"name": "abeyance-probe", "namespace": "default"}
        probe = {"apiVersion": API, "kind": "AppWrapper", "metadata": metadata, "spec": _INERT}
        return bool(dig(kube.create(probe, dry_run=True), "metadata", "labels", "workload.codeflare.dev/user"))

    def on_host(self, pod: HostPod) -> None:
        pod.serve_webhooks(_CERTIFICATES, ca_name="appwrapper-ca")
        pod.env |= {"NAMESPACE": pod.namespace, "TMPDIR": "/tmp"}  # Its webhook server looks there for certificates.
        name = pod.flag("--config") or "appwrapper-operator-config"
        for each in pod.objects:
            if (each["kind"], each["metadata"]["name"]) == ("ConfigMap", name):
                each["data"] = {key: _unelected(text, name) for key, text in dig(each, "data", default={}).items()}
        pod.changes.append("leader election and metrics are off")
        pod.isolate(mount=_CERTIFICATES, serve=pod.port(_WEBHOOK_PORT), listens=_WEBHOOK_PORT)


def _unelected(config: str, origin: str) -> str:
    off = {"controllerManager": {"leaderElection": False, "metrics": {"bindAddress": "0"}}}
    return json.dumps(merged(dig(parse_yaml(config, origin), 0, default={}), off))
