"""A user's Helm values, rendered with Kueue's own chart."""

import copy
import json
import os
import tempfile
from pathlib import Path

from abeyance import timeouts
from abeyance.artifacts import Artifacts, cache, commands
from abeyance.errors import InputError, SetupError, unknown
from abeyance.files import parse_yaml, read_pasted, write_private
from abeyance.history import Obj, dig
from abeyance.scrub import scrub
from abeyance.systems.kueue.install import configuration

#: In Kueue's source.
FOLDER = "charts/kueue"
NAMESPACE = "kueue-system"

_HELM = "kubernetes-helm"
_OBJECTS = "objects.json"
_CONFIG = ("managerConfig", "controllerManagerConfigYaml")
#: The values that fit Kueue to its owner's cluster and decide nothing about a job, and why they cannot hold on ours.
_LEFT_OUT = {
    "--use chooses the image": ("controllerManager.manager.image", "controllerManager.imagePullSecrets"),
    "the test cluster has no cert-manager": ("enableCertManager",),
    "the test cluster has no Prometheus": ("enablePrometheus",),
    "scenarios that need KueueViz install it": ("enableKueueViz", "kueueViz"),
    "scenarios pause and kill one process": ("controllerManager.replicas", "controllerManager.podDisruptionBudget"),
    "the test cluster has other nodes": (
        *(f"controllerManager.{each}" for each in ("nodeSelector", "tolerations", "affinity")),
        *(f"controllerManager.{each}" for each in ("topologySpreadConstraints", "manager.priorityClassName")),
        "controllerManager.manager.resources",
    ),
    "Kueue is reached by its usual names and ports": (
        *("nameOverride", "fullnameOverride", "kubernetesClusterDomain", "webhookService", "metricsService"),
    ),
}


def read(path: Path) -> Obj:
    """Raises InputError."""
    documents = parse_yaml(read_pasted(path), path, as_kubectl=True)
    values: Obj = {}
    for each in documents:
        if not isinstance(each, dict):
            raise InputError(f"{path}: expected Helm values, which are a mapping")
        if "apiVersion" in each and "kind" in each:
            raise InputError(f"{path}: this is a {each['kind']}, not Helm values; a Configuration is for kueue.config")
        values = configuration.merged(values, each)
    values.pop("USER-SUPPLIED VALUES", None)  # The heading of `helm get values`.
    if isinstance(values.get("kueue"), dict):  # Those of a chart that depends on Kueue's.
        values = values["kueue"]
    if (text := dig(values, *_CONFIG)) is not None:
        origin = f"{path}: {'.'.join(_CONFIG)}"
        configuration.checked(configuration.parse(text, origin), origin)  # The chart would pass over a mistake in it.
    return values


def fitted(values: Obj, chart: Path, origin: str) -> tuple[Obj, list[str]]:
    """The values to render, and how they differ from the user's. Raises InputError."""
    if not (chart / "values.yaml").is_file():
        raise InputError(f"{origin}: there is no chart to render them with at {chart}")
    shipped, values = parse_yaml((chart / "values.yaml").read_text(), chart / "values.yaml")[0], copy.deepcopy(values)
    strange = [str(key) for key in values if key not in (*shipped, "global")]
    if strange and len(strange) == len(values):  # Helm would say nothing, and the defaults would be tested.
        raise InputError(f"{origin}: Kueue's chart has none of these values: {unknown('key', strange[0], shipped)}")
    for top in ("managerConfig", "controllerManager"):
        own = values[top] if isinstance(values.get(top), dict) else {}
        strange += [f"{top}.{key}" for key in own if key not in shipped[top]]
    changes = [f"the chart lists no value {key}" for key in strange]
    for reason, keys in _LEFT_OUT.items():
        for *parents, name in (key.split(".") for key in keys):
            holder = dig(values, *parents)
            if isinstance(holder, dict) and name in holder and holder.pop(name) != dig(shipped, *parents, name):
                changes.append(f"{'.'.join([*parents, name])} is left out, since {reason}")
    return values, changes


def render(values: Obj, chart: Path, origin: str, artifacts: Artifacts) -> list[Obj]:
    """As `helm install --create-namespace` would apply them. Raises InputError and SetupError."""
    helm = artifacts.conda(_HELM) / "helm"

    def fill(scratch: Path) -> None:
        artifacts.progress(f"rendering Kueue's chart with {origin}")
        with tempfile.TemporaryDirectory(dir=scratch) as home:
            # With no settings of the user's, so that their plugins and their cluster have no part in it.
            env = {"HOME": home, "PATH": os.defpath, "KUBECONFIG": os.devnull}
            file = write_private(Path(home, "values.json"), json.dumps(values))
            command: list[str | Path] = [helm, "template", "kueue", chart, "--namespace", NAMESPACE]
            try:
                text = commands.run("render", [*command, "--values", file], env=env, timeout=timeouts.STARTUP)
            except SetupError as error:
                # If it cannot render the chart's own values either, the user's are not at fault.
                commands.run(f"render {chart}", command, env=env, timeout=timeouts.STARTUP)
                said = [line for line in str(error).splitlines()[1:] if line.strip() and "--debug" not in line]
                raise InputError(scrub("\n".join([f"{origin}: Helm refuses these values", *said]))) from None
        write_private(scratch / _OBJECTS, json.dumps(parse_yaml(text, f"{origin}, rendered", as_kubectl=True)))

    # Parsing the CRDs takes seconds.
    key = cache.fingerprint([str(helm), cache.digest(chart), values])[:16]
    folder = cache.entry(f"manifests/kueue-chart-{key}", fill, artifacts.progress)
    objects: list[Obj] = json.loads((folder / _OBJECTS).read_text())
    return objects
