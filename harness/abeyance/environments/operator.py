"""Operators with one Deployment: a team's own, and ours whose releases are Go modules and published images."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar

from abeyance.artifacts import Artifacts, Fetched, Source, cache
from abeyance.artifacts.images.contents import program_of
from abeyance.artifacts.pins import GoTool, pins
from abeyance.artifacts.sources import same_release
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.component import Component, runs_image
from abeyance.errors import InputError
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import Kube
from abeyance.kube.deployments import deployments_of


@dataclass(frozen=True)
class _OneDeployment(Component):
    container: ClassVar[str] = "manager"

    @abstractmethod
    def ready(self, kube: Kube) -> bool:
        """Whether it is at work. An error from `kube` means "not yet"."""

    @abstractmethod
    def on_host(self, pod: HostPod) -> None:
        """Fit it to running as a process: move every port that it listens on to loopback."""

    def _deployment(self, objects: list[Obj], origin: object) -> tuple[Obj, Obj]:
        """With the operator's container. Raises InputError."""
        deployments = deployments_of(objects)
        for container in dig(deployments, 0, "spec", "template", "spec", "containers", default=()):
            if len(deployments) == 1 and container.get("name") == self.container:
                return deployments[0], container
        raise InputError(f"{origin}: expected one Deployment, with a container named {self.container}")


@dataclass(frozen=True)
class Operator(_OneDeployment):
    """An operator that is installed from its own manifests, which have one Deployment. `--use` replaces its parts."""

    #: A kustomize directory, a YAML file or a tarball, by path or URL.
    manifests: ClassVar[Path | str]
    #: Where its own build leaves the program.
    program: ClassVar[Path]

    @classmethod
    def check(cls, source: Source) -> None:
        if source.release or source.checkout:
            raise InputError(
                f"{source.option} {cls.name}: name a part: {cls.name}.binary, .image, .manifests or .version"
            )

    @classmethod
    def is_supplied(cls, source: Source) -> bool:
        return True

    def package(self, artifacts: Artifacts) -> Package:
        source = artifacts.source(self.name)
        place = source.manifests or str(self.manifests)
        objects = artifacts.manifests(place, "config/default")
        deployment, container = self._deployment(objects, place)
        if not dig(deployment, "metadata", "namespace"):
            raise InputError(f"{place}: the Deployment names no namespace")
        program = None if runs_image(source, artifacts) else source.binary or self.program
        if program and not program.is_file():
            raise InputError(f"{program}: no such program; build it, or add --use {self.name}.binary=FILE")
        identity = cache.digest(program) if program else source.image
        digest = cache.fingerprint([identity, source.version, objects, repr(self)])
        info = ComponentInfo(source.version, f"a supplied build ({identity})", digest)
        binary, unpack = runnable(program or str(source.image), container, artifacts, fixed=False)
        ready, on_host = self.ready, self.on_host
        return Package(self.name, info, objects, self.container, binary, source.image, ready, on_host, unpack=unpack)


@dataclass(frozen=True)
class GoOperator(_OneDeployment):
    #: In its source tree: the kustomization to install, and where its own build leaves the program.
    overlay: ClassVar[str]
    built_at: ClassVar[str]
    #: Its published images, less the tag.
    repository: ClassVar[str]

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        """Edit the manifests for every backend. Returns the configuration that results, and each change in words."""
        return {}, []

    def tag(self, release: str, artifacts: Artifacts) -> str:
        """That of a release's published image."""
        return release

    @classmethod
    def check(cls, source: Source) -> None:
        check_release(cls.name, source, pins().go[cls.name])
        if source.checkout and not source.manifests and not (source.checkout / cls.overlay).is_dir():
            raise InputError(f"{source.checkout}: not a checkout of {cls.name}: it has no {cls.overlay}")
        if source.checkout and not (source.binary or source.image or (source.checkout / cls.built_at).is_file()):
            remedy = f"build it, or add {source.option} {cls.name}.binary=FILE"
            raise InputError(f"{source.checkout}: no program at {cls.built_at}; {remedy}")

    @classmethod
    def manifests(cls, artifacts: Artifacts) -> list[Obj]:
        """As its source ships them."""
        source = artifacts.source(cls.name)
        if place := source.manifests or source.checkout:
            return artifacts.manifests(str(place), cls.overlay, pins().go[cls.name].bundled)
        return artifacts.tool_manifests(cls.name, source.release or pins().go[cls.name].default, cls.overlay)

    def package(self, artifacts: Artifacts) -> Package:
        source = artifacts.source(self.name)
        release = source.release or pins().go[self.name].default
        objects = self.manifests(artifacts)
        origin = source.manifests or source.checkout or f"{self.name} {release}"
        _, container = self._deployment(objects, origin)
        self._check_served(objects, origin)
        self._check_named_release(container.get("image", ""), source)
        config, changes = self.configure(objects)

        built = source.checkout / self.built_at if source.checkout else None
        program = None if runs_image(source, artifacts) else source.binary or built
        identity = cache.digest(program) if program else source.image or release
        image = source.image or (None if program else f"{self.repository}:{self.tag(release, artifacts)}")
        published = artifacts.is_published(self.name, release)
        shipped = str(image) if published else f"{pins().go[self.name].module} {release}"
        info = ComponentInfo(
            version=source.version if source.supplied else release,
            source=f"a supplied build ({identity})" if source.supplied else shipped,
            digest=cache.fingerprint([identity, source.version, objects]),
            config=config,
            changes=changes,
        )
        binary: Callable[[], Path]
        binary, unpack = partial(artifacts.tool, self.name, release), None
        if source.supplied or published:
            binary, unpack = runnable(program or str(image), container, artifacts, fixed=not source.image)
        return Package(self.name, info, objects, self.container, binary, image, self.ready, self.on_host, unpack=unpack)

    def _check_served(self, objects: list[Obj], origin: object) -> None:
        """Without this, an API that is too old or too new would show only as a wait that runs out."""
        served = {
            (each["spec"]["group"], each["spec"]["names"]["kind"]): [
                version["name"] for version in each["spec"].get("versions", ()) if version.get("served")
            ]
            for each in objects
            if each["kind"] == "CustomResourceDefinition"
        }
        for each in self.watches:
            group, _, version = each.api_version.rpartition("/")
            if version not in (theirs := served.get((group, each.kind), [version])):
                drives = f"Abeyance drives {each.api_version}"
                raise InputError(f"{origin}: it serves {each.kind} only as {', '.join(theirs)}, and {drives}")

    def _check_named_release(self, image: str, source: Source) -> None:
        """A release's published manifests say which it is, in the tag of its image."""
        tag = re.fullmatch(rf"{re.escape(self.repository)}:(v\d+\.\d+\.\d+)", image)
        if source.manifests and source.version and tag and not same_release(source.version, tag[1]):
            raise InputError(
                f"{source.option} {self.name}.version={source.version}: {source.manifests} holds {tag[1]}'s manifests; "
                f"give the build's own with {source.option} {self.name}.manifests=PLACE"
            )


def check_release(name: str, source: Source, tool: GoTool) -> None:
    """Raise InputError if the source names a release that there cannot be, or that we cannot drive."""
    if source.release and (refusal := tool.refusal(source.release)):
        raise InputError(f"{source.option} {name}={source.release}: {refusal}")


def runnable(
    program: Path | str, container: Obj, artifacts: Artifacts, *, fixed: bool
) -> tuple[Callable[[], Path], Callable[[], Fetched] | None]:
    """A package's `binary` and `unpack`, for a file or for the image that `container` runs. Fetches nothing."""
    if isinstance(program, Path):
        return program.absolute, None
    unpack = lru_cache(partial(program_of, program, dig(container, "command", 0), artifacts, fixed=fixed))
    return lambda: unpack().path, unpack
