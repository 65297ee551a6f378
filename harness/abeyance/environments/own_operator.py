"""An operator that a team registers from its own repository."""

import hashlib
import json
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from abeyance.artifacts import Artifacts, Source, cache
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.component import Component, runs_image
from abeyance.errors import InputError, SetupError
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import Kube


@dataclass(frozen=True)
class Operator(Component):
    """An operator that is installed from its own manifests, which have one Deployment. `--use` replaces its parts."""

    #: A kustomize directory, a YAML file or a tarball, by path or URL.
    manifests: ClassVar[Path | str]
    #: Where its own build leaves the program.
    program: ClassVar[Path]
    container: ClassVar[str] = "manager"

    @abstractmethod
    def ready(self, kube: Kube) -> bool:
        """Whether it is at work. An error from `kube` means "not yet"."""

    @abstractmethod
    def on_host(self, pod: HostPod) -> None:
        """Fit it to running as a process: move every port that it listens on to loopback."""

    @classmethod
    def check(cls, source: Source) -> None:
        if source.release or source.checkout:
            raise InputError(f"--use {cls.name}: name a part: {cls.name}.binary, .image, .manifests or .version")

    @classmethod
    def is_supplied(cls, source: Source) -> bool:
        return True

    def package(self, artifacts: Artifacts) -> Package:
        source = artifacts.source(self.name)
        place = source.manifests or str(self.manifests)
        objects = artifacts.manifests(place, "config/default")
        self._check_deployment(objects, place)
        program = None if runs_image(source, artifacts) else source.binary or self.program
        if program and not program.is_file():
            raise InputError(f"{program}: no such program; build it, or add --use {self.name}.binary=FILE")
        identity = cache.digest(program) if program else source.image
        digest = hashlib.sha256(json.dumps([identity, source.version, objects, repr(self)]).encode()).hexdigest()
        info = ComponentInfo(source.version, f"a supplied build ({identity})", digest)

        def binary() -> Path:
            if not program:
                raise SetupError(f"this backend runs {self.name} as a process: give --use {self.name}.binary=FILE")
            return program.absolute()

        return Package(self.name, info, objects, self.container, binary, source.image, self.ready, self.on_host)

    def _check_deployment(self, objects: list[Obj], origin: str) -> None:
        deployments = [each for each in objects if each["kind"] == "Deployment"]
        containers = dig(deployments, 0, "spec", "template", "spec", "containers", default=())
        if len(deployments) != 1 or self.container not in [each.get("name") for each in containers]:
            raise InputError(f"{origin}: expected one Deployment, with a container named {self.container}")
        if not dig(deployments, 0, "metadata", "namespace"):
            raise InputError(f"{origin}: the Deployment names no namespace")
