"""Operators whose releases are pinned Go modules that carry their own manifests."""

import hashlib
import json
import re
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from abeyance.artifacts import Artifacts, Source, cache
from abeyance.artifacts.pins import pins
from abeyance.artifacts.sources import same_release
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.component import Component, runs_image
from abeyance.errors import InputError, SetupError
from abeyance.history import ComponentInfo, Obj
from abeyance.kube import Kube


@dataclass(frozen=True)
class GoOperator(Component):
    #: In its source tree: the kustomization to install, and where its own build leaves the program.
    overlay: ClassVar[str]
    built_at: ClassVar[str]
    #: Its published images, less the tag.
    repository: ClassVar[str]
    container: ClassVar[str] = "manager"

    @abstractmethod
    def ready(self, kube: Kube) -> bool: ...

    @abstractmethod
    def on_host(self, pod: HostPod) -> None: ...

    def configure(self, objects: list[Obj]) -> tuple[Obj, list[str]]:
        """Edit the manifests for every backend. Returns the configuration that results, and each change in words."""
        return {}, []

    @classmethod
    def check(cls, source: Source) -> None:
        if source.release:
            pins().go[cls.name].directory(source.release)
        if source.checkout and not source.manifests and not (source.checkout / cls.overlay).is_dir():
            raise InputError(f"{source.checkout}: not a checkout of {cls.name}: it has no {cls.overlay}")
        if source.checkout and not (source.binary or source.image or (source.checkout / cls.built_at).is_file()):
            raise InputError(
                f"{source.checkout}: no program at {cls.built_at}; build it, or add --use {cls.name}.binary=FILE"
            )

    @classmethod
    def manifests(cls, artifacts: Artifacts) -> list[Obj]:
        """As its source ships them."""
        source = artifacts.source(cls.name)
        if place := source.manifests or source.checkout:
            return artifacts.manifests(str(place), cls.overlay)
        return artifacts.tool_manifests(cls.name, source.release or pins().go[cls.name].default, cls.overlay)

    def package(self, artifacts: Artifacts) -> Package:
        source = artifacts.source(self.name)
        release = source.release or pins().go[self.name].default
        objects = self.manifests(artifacts)
        self._check_deployment(objects, source.manifests or source.checkout or release)
        self._check_named_release(objects, source)
        config, changes = self.configure(objects)

        built = source.checkout / self.built_at if source.checkout else None
        program = None if runs_image(source, artifacts) else source.binary or built
        identity = cache.digest(program) if program else source.image or release
        info = ComponentInfo(
            version=source.version if source.supplied else release,
            source=f"a supplied build ({identity})" if source.supplied else f"{pins().go[self.name].module} {release}",
            digest=hashlib.sha256(json.dumps([identity, source.version, objects]).encode()).hexdigest(),
            config=config,
            changes=changes,
        )

        def binary() -> Path:
            if source.image and not program:
                raise SetupError(f"this backend runs {self.name} as a process: give --use {self.name}.binary=FILE")
            return program or artifacts.tool(self.name, release)

        image = source.image or (None if program else f"{self.repository}:{release}")
        return Package(self.name, info, objects, self.container, binary, image, self.ready, self.on_host)

    def _check_deployment(self, objects: list[Obj], origin: object) -> None:
        specs = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"]
        if len(specs) != 1 or self.container not in [each["name"] for each in specs[0]["containers"]]:
            raise InputError(f"{origin}: expected one Deployment, with a container named {self.container}")

    def _check_named_release(self, objects: list[Obj], source: Source) -> None:
        """A release's published manifests say which it is, in the tag of its image."""
        if not (source.manifests and source.version):
            return
        spec = next(each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment")
        image = next(each.get("image", "") for each in spec["containers"] if each["name"] == self.container)
        tag = re.fullmatch(rf"{re.escape(self.repository)}:(v\d+\.\d+\.\d+)", image)
        if tag and not same_release(source.version, tag[1]):
            raise InputError(
                f"--use {self.name}.version={source.version}: {source.manifests} holds {tag[1]}'s manifests; "
                f"give the build's own with --use {self.name}.manifests=PLACE"
            )
