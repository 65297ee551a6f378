"""The user's own settings, from `kueue.config` or `kueue.values`, and what has to change in them."""

import copy
import json
import re
from dataclasses import dataclass
from pathlib import Path

from abeyance.artifacts import Source, cache
from abeyance.errors import AbeyanceError, InputError, NotRun
from abeyance.history import Obj, dig
from abeyance.scrub import scrub
from abeyance.settings import SHIPPED
from abeyance.systems.kueue.install import chart, configuration

NAME_LABEL = "kubernetes.io/metadata.name"

#: Where Kueue listens and finds its certificates has to match its manifests. These are its defaults.
_PLUMBING = {
    "namespace": chart.NAMESPACE,
    "webhook.host": "",
    "webhook.port": 9443,
    "webhook.certDir": "/tmp/k8s-webhook-server/serving-certs",
    "health.healthProbeBindAddress": ":8081",
    "health.readinessEndpointName": "/readyz",
    "health.livenessEndpointName": "/healthz",
    "metrics.bindAddress": ":8443",
    "pprofBindAddress": "",
    "visibilityServer.bindAddress": "0.0.0.0",
    "visibilityServer.bindPort": 8082,
    "leaderElection.resourceNamespace": "",
    "internalCertManagement.enable": True,
    "internalCertManagement.webhookServiceName": "kueue-webhook-service",
    "internalCertManagement.webhookSecretName": "kueue-webhook-server-cert",
}
#: Kueue's last words when it will not start on its settings.
_REFUSALS = (
    *("Unable to load the configuration", "Unable to validate the configuration", "conflicting feature gates"),
    *("Unable to set flag gates", "Unable to parse TLS options", "Failed to initialize DRA mapper"),
)


@dataclass(frozen=True)
class OwnFile:
    #: "config" or "values".
    part: str
    #: As the user wrote it.
    given: str

    @classmethod
    def of(cls, source: Source) -> "OwnFile | None":
        """Raises InputError."""
        named = [cls(part, source.extra[part]) for part in ("config", "values") if part in source.extra]
        files = [each for each in named if each.given != SHIPPED]
        for each in files:
            if not each.path.is_file():  # A pipe will not do, since every process of a run reads it.
                cause = "not a file" if each.path.exists() else "no such file"
                raise InputError(f"{source.option} kueue.{each.part}={each.given}: {cause}")
            if each.part == "values" and (other := "config" if files[1:] else source.manifests and "manifests"):
                cause = f"the chart makes the manifests and the Configuration, so leave out kueue.{other}"
                raise InputError(f"{source.option} kueue.values={each.given}: {cause}")
        return files[0] if files else None

    @property
    def path(self) -> Path:
        return Path(self.given).expanduser()

    @property
    def label(self) -> str:
        what = "Helm values" if self.part == "values" else "Configuration"
        return f"the {what} in {self.given} (sha256:{cache.digest(self.path)[:12]})"

    def read(self) -> Obj:
        return chart.read(self.path) if self.part == "values" else configuration.read(self.path)


def rehomed(theirs: Obj, installed: Obj, objects: list[Obj], namespace: str) -> tuple[Obj, list[str]]:
    """The user's Configuration, fitted to manifests that came with `installed`, and each change in words."""
    config, changes = copy.deepcopy(configuration.in_v1beta2(theirs)), []
    if config["apiVersion"] != theirs["apiVersion"]:
        changes.append("it is converted from v1beta1 to v1beta2")
    for key, default in _PLUMBING.items():
        *parents, name = key.split(".")
        holder, usual = dig(config, *parents), dig(installed, *parents, name, default=default)
        if dig(config, *parents, name, default=default) != usual and isinstance(holder, dict | None):
            config = configuration.merged(config, {parents[0]: {name: usual}} if parents else {name: usual})
            changes.append(f"{key} is {json.dumps(usual)}, to match the manifests")
    if _exempt(config.get("managedJobsNamespaceSelector"), namespace):
        for hook in (hook for each in objects for hook in each.get("webhooks", ())):
            _exempt(hook.get("namespaceSelector"), namespace)
        changes.append(f"managedJobsNamespaceSelector also leaves out {namespace}, where Kueue runs here")
    # Kueue logs its whole Configuration, and no scenario has it run a credential plugin.
    if (clean := configuration.without_credentials(config)) != config:
        changes.append("its credentials are replaced with [hidden]")
    return clean, changes


def refusal(origin: str, added: list[str], log: str) -> AbeyanceError | None:
    """The error to raise if Kueue has exited over its settings. `added` names those that are the scenario's."""
    line = next((each for each in reversed(log.splitlines()) if any(words in each for words in _REFUSALS)), None)
    if not line:
        return None
    try:
        line = str(json.loads(line[line.index("{") :])["error"])
    except (ValueError, KeyError):
        line = line[:600]
    if any(name in line for name in added):
        return NotRun(f"Kueue refuses {origin} with the settings that it needs: {scrub(line)}")
    return InputError(f"{origin}: Kueue refuses these settings: {scrub(line)}")


def lacking_gate(release: str, asked: Obj, log: str) -> NotRun | None:
    """The error to raise if a release has exited over a scenario's feature gate, which it has not yet or no longer."""
    gates = (each for each in asked.get("featureGates", ()) if re.search(rf"unrecognized feature gate: {each}\b", log))
    return next((NotRun(f"Kueue {release} has no feature gate {each}") for each in gates), None)


def _exempt(selector: Obj | None, namespace: str) -> bool:
    """Kueue must not manage its own namespace. A selector that leaves out the one it has at home gains ours."""
    expressions = dig(selector, "matchExpressions", default=())
    lists = [each.get("values", []) for each in expressions if (each["key"], each["operator"]) == (NAME_LABEL, "NotIn")]
    names = {name for each in lists for name in each}
    if namespace in names or names <= {"kube-system"}:
        return False
    lists[0].append(namespace)
    return True
