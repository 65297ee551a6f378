"""KueueViz, Kueue's dashboard. Its backend and its frontend are a Deployment each, and so a component each."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from abeyance.artifacts import Artifacts, Fetched, Source, cache
from abeyance.artifacts.images.contents import folder_of
from abeyance.artifacts.pins import pins
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.component import Component
from abeyance.environments.operator import check_release, runnable
from abeyance.errors import InputError
from abeyance.history import ComponentInfo, Obj
from abeyance.kube import Kube
from abeyance.kube.deployments import container_of
from abeyance.network.web import fetch
from abeyance.systems.kueue.install.component import Kueue

#: Of both containers.
PORT = 8080
#: The origin that a secured backend allows. It must know that before the frontend has a port, so the browser maps it.
FRONTEND_ORIGIN = "http://kueueviz.test"

_URL = r"https?://([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/[^?#\s]*)?"
_OVERLAY = "config/kueueviz"
#: In the frontend's image.
_PAGES = "/app/build"
_SECURED = {"GIN_MODE": "release", "KUEUEVIZ_ALLOWED_ORIGINS": FRONTEND_ORIGIN, "KUEUEVIZ_AUTH_MODE": "TokenReview"}
_REVIEW_TOKENS = {"apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"], "verbs": ["create"]}


@dataclass(frozen=True)
class Half(Component):
    #: Its container's name, which is also in the name of each of its objects.
    container: ClassVar[str]
    how_to_supply: ClassVar[str]
    watches = ()
    parts = ("url",)

    @classmethod
    def check(cls, source: Source) -> None:
        check_release(cls.name, source, pins().go["kueue"])
        if (url := source.extra.get("url")) and not re.fullmatch(_URL, url):
            raise InputError(f"{source.option} {cls.name}.url={url}: not an address such as http://127.0.0.1:8080")

    @classmethod
    def external(cls, source: Source) -> bool:
        """Whether the user's needs no installing: it runs already, or is a folder of files."""
        return "url" in source.extra or source.checkout is not None

    @classmethod
    def given_manifests(cls, artifacts: Artifacts) -> str | None:
        return artifacts.source(cls.name).manifests or artifacts.source(KueueViz.name).manifests

    @classmethod
    def has_release(cls, version: str) -> bool:
        return Kueue.has_release(version)

    @classmethod
    def check_version(cls, artifacts: Artifacts) -> None:
        if not cls.external(artifacts.source(cls.name)):
            super().check_version(artifacts)

    @classmethod
    def info(cls, artifacts: Artifacts) -> ComponentInfo:
        source = artifacts.source(cls.name)
        version = source.version or artifacts.source(KueueViz.name).version
        if "url" in source.extra:
            return ComponentInfo(version, f"one that was running, on {urlsplit(source.extra['url']).hostname}")
        if built := source.binary or source.checkout:
            linked = _linked_kueue(source.binary) if source.binary else ""
            return ComponentInfo(version, f"a supplied build ({cache.digest(built)}){linked}")
        return ComponentInfo(version if source.image else cls.release(artifacts), cls._image(artifacts))

    def package(self, artifacts: Artifacts) -> Package:
        source, release = artifacts.source(self.name), self.release(artifacts)
        place = self.given_manifests(artifacts)
        shipped = (
            artifacts.manifests(place, _OVERLAY) if place else artifacts.tool_manifests("kueue", release, _OVERLAY)
        )
        objects = [each for each in shipped if self.container in each["metadata"]["name"] and each["kind"] != "Ingress"]
        kinds = [each["kind"] for each in objects]
        if kinds.count("Deployment") != 1 or "Service" not in kinds:
            raise InputError(f"{place or release}: expected one Deployment and a Service of the {self.container}")
        # It may be installed before Kueue, whose namespace it shares.
        objects += [each for each in Kueue.manifests(artifacts) if each["kind"] == "Namespace"]
        changes = ["its Ingress is left out", *self.configure(objects)]
        info = self.info(artifacts)
        digest = cache.fingerprint([info.source, info.version, objects])
        info = replace(info, digest=digest, changes=changes)
        image = None if source.binary else self._image(artifacts)
        container = container_of(_the("Deployment", objects))
        binary, unpack = runnable(source.binary or str(image), container, artifacts, fixed=not source.image)
        ready = partial(_answers, _the("Service", objects)["metadata"])
        return Package(
            self.name,
            info,
            objects,
            self.container,
            binary,
            image,
            ready,
            _on_host,
            unpack=unpack if self.wants_image(artifacts) else None,
        )

    def configure(self, objects: list[Obj]) -> list[str]:
        """Edit the manifests for every backend. Returns each change in words."""
        return []

    @classmethod
    def release(cls, artifacts: Artifacts) -> str:
        sources = [artifacts.source(name) for name in (cls.name, KueueViz.name, Kueue.name)]
        return pins().go["kueue"].chosen(*sources)

    @classmethod
    def wants_image(cls, artifacts: Artifacts) -> bool:
        """Whether the user has asked for an image. No Go module has KueueViz, so a pinned release has no program."""
        named = artifacts.source(cls.name)
        return bool(named.image or named.release) or artifacts.is_published(Kueue.name, cls.release(artifacts))

    @classmethod
    def _image(cls, artifacts: Artifacts) -> str:
        published = f"registry.k8s.io/kueue/kueueviz-{cls.container}:{cls.release(artifacts)}"
        return artifacts.source(cls.name).image or published


@dataclass(frozen=True)
class KueueViz(Half):
    """The backend. If `secured`, it demands a token and allows one origin; as shipped it does neither."""

    name = "kueueviz"
    container = "backend"
    how_to_supply = "give --use kueueviz.binary=FILE or kueueviz.url=URL, or use its image with --published"

    secured: bool = False

    @classmethod
    def check(cls, source: Source) -> None:
        super().check(source)
        if source.checkout:
            raise InputError(
                f"{source.option} {cls.name}={source.checkout}: a folder is not a backend; {cls.how_to_supply}"
            )

    def configure(self, objects: list[Obj]) -> list[str]:
        if not self.secured:
            return []
        container = container_of(_the("Deployment", objects))
        kept = [each for each in container.get("env", ()) if each["name"] not in _SECURED]
        container["env"] = kept + [{"name": name, "value": value} for name, value in _SECURED.items()]
        _the("ClusterRole", objects)["rules"].append(_REVIEW_TOKENS)
        return [*(f"{name} is {value}" for name, value in _SECURED.items()), "its role may create TokenReviews"]


@dataclass(frozen=True)
class KueueVizFrontend(Half):
    name = "kueueviz-frontend"
    container = "frontend"
    how_to_supply = "give --use kueueviz-frontend=DIR or kueueviz-frontend.url=URL, or use its image with --published"

    @classmethod
    def pages(cls, artifacts: Artifacts) -> Fetched:
        """Its image's files, for a backend that has no containers."""
        return folder_of(cls._image(artifacts), _PAGES, artifacts, fixed=not artifacts.source(cls.name).image)

    @classmethod
    def check(cls, source: Source) -> None:
        super().check(source)
        if source.binary:
            raise InputError(f"{source.option} {cls.name}.binary: a frontend is not a program; {cls.how_to_supply}")
        folder = source.checkout
        if folder and ((folder / "package.json").exists() or not (folder / "index.html").is_file()):
            raise InputError(f"{folder}: not a built frontend; name the folder `build` that `npm run build` leaves")


def _the(kind: str, objects: list[Obj]) -> Obj:
    if not (found := [each for each in objects if each["kind"] == kind]):
        raise InputError(f"KueueViz's manifests have no {kind}")
    return found[0]


def _answers(service: Obj, kube: Kube) -> bool:
    """Neither has a readiness probe. The frontend answers every path with its page."""
    return bool(kube.text(f"/api/v1/namespaces/{service['namespace']}/services/{service['name']}:{PORT}/proxy/healthz"))


def _on_host(pod: HostPod) -> None:
    port = pod.port(PORT)

    def healthy(_: Kube) -> bool:
        try:
            return fetch(f"http://127.0.0.1:{port}/healthz").status == 200
        except OSError:
            return False

    pod.env["KUEUEVIZ_PORT"] = str(port)
    pod.isolate(serve=port)
    pod.probes = [healthy]
    # It runs as `default`, which the controller manager would make too late.
    account = {"name": pod.service_account, "namespace": pod.namespace}
    pod.objects.append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})


def _linked_kueue(program: Path) -> str:
    """The backend is a Go module of its own, so its Kueue library need not be that of its release."""
    found = re.search(rb"\ndep\t(sigs\.k8s\.io/kueue)\t([\w.+-]+)", program.read_bytes())
    return f", linked with {found[1].decode()} {found[2].decode()}" if found else ""
