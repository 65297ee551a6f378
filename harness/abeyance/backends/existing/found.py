"""A component that someone else installed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from abeyance.artifacts import Source
from abeyance.backends.base import Package
from abeyance.errors import NotRun
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import Kube, Ref, tolerating
from abeyance.kube.deployments import container_of, deployments_of, pod_of

_NAME = "app.kubernetes.io/name"
_RELEASE = re.compile(r"v?(\d+\.\d+\.\d+)")


@dataclass(frozen=True)
class Found:
    deployment: Obj
    info: ComponentInfo
    fit: Callable[[Obj, Obj], None] | None


def is_of(deployment: Obj, component: str) -> bool:
    """By its label, or by its name."""
    name: str = deployment["metadata"]["name"]
    return name.startswith(f"{component}-") or component == str(dig(deployment, "metadata", "labels", _NAME))


def find(kube: Kube, deployments: list[Obj], package: Package, source: Source) -> Found | None:
    """Raises NotRun if it is there, and is not what the scenario or the user asks for."""
    shipped = deployments_of(package.objects)[0]["metadata"]["name"]
    fitting = [
        each
        for each in deployments
        if package.container in [container["name"] for container in pod_of(each)["containers"]]
        and (each["metadata"]["name"] == shipped or dig(each, "metadata", "labels", _NAME) == package.name)
        and source.extra.get("namespace") in (None, each["metadata"]["namespace"])
    ]
    if not fitting:
        return None
    if len(fitting) > 1:
        raise NotRun(f"the cluster has several Deployments of {package.name}: {', '.join(map(_place, fitting))}")
    deployment = fitting[0]
    container = container_of(deployment, package.container)
    image, theirs = container["image"], f"the cluster's own {package.name}"
    version = source.version or _version(image, deployment)
    if (source.release and source.release != version) or (source.image and source.image != image):
        raise NotRun(f"{theirs} is {image}, not what --use names, and is never replaced")
    _require_api(kube, package, theirs)
    if package.read_config:
        config = package.read_config(kube, deployment, container)
        differences = package.differences(config)
    else:
        config = package.info.config
        differences = _differences(kube, deployment, package) if package.info.changes else []
    if differences:
        raise NotRun(f"{theirs} differs from the scenario's in {', '.join(differences)}, and is never reconfigured")
    info = ComponentInfo(version, f"{image}, found as {_place(deployment)}", config=config)
    return Found(deployment, info, package.fit)


def _differences(kube: Kube, deployment: Obj, package: Package) -> list[str]:
    """A scenario that changes a component's manifests relies on its arguments and ConfigMaps being so."""

    def data(wanted: Obj) -> Obj | None:
        with tolerating(404):
            return kube.get(Ref.of(wanted)).get("data")
        return None

    ours, theirs = (container_of(each, package.container) for each in (deployments_of(package.objects)[0], deployment))
    maps = [each for each in package.objects if each["kind"] == "ConfigMap" and data(each) != each.get("data")]
    return ["its arguments"] * (ours.get("args") != theirs.get("args")) + [str(Ref.of(each)) for each in maps]


def _place(deployment: Obj) -> str:
    return f"{deployment['metadata']['namespace']}/{deployment['metadata']['name']}"


def _version(image: str, deployment: Obj) -> str | None:
    """None unless it is plainly a release."""
    tag = image.partition("@")[0].rpartition(":")[2]
    label = dig(deployment, "metadata", "labels", "app.kubernetes.io/version", default="")
    match = _RELEASE.fullmatch(tag) or (_RELEASE.fullmatch(label) if "@" in image else None)
    return f"v{match[1]}" if match else None


def _require_api(kube: Kube, package: Package, theirs: str) -> None:
    specs = [each["spec"] for each in package.objects if each["kind"] == "CustomResourceDefinition"]
    stored = {f"{spec['group']}/{each['name']}" for spec in specs for each in spec["versions"] if each["storage"]}
    if stored and not any(map(kube.serves, stored)):
        raise NotRun(f"{theirs} does not serve {' or '.join(sorted(stored))}")
