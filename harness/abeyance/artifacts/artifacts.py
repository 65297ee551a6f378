"""The one door to everything that is fetched: each thing is made once per user and needs no network afterwards."""

import hashlib
import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from abeyance import paths
from abeyance.artifacts import cache, commands, go, manifests
from abeyance.artifacts.pins import pins
from abeyance.artifacts.sources import Source
from abeyance.errors import SetupError
from abeyance.history import Obj
from abeyance.settings import Settings


class Artifacts:
    """Every method raises SetupError, with the cause, for what cannot be had."""

    def __init__(self, use: Mapping[str, str], progress: cache.Progress, settings: Settings | None = None) -> None:
        self.use, self.progress, self.settings = use, progress, settings or Settings()

    def source(self, component: str) -> Source:
        return Source.parse(component, self.use)

    def conda(self, package: str, version: str | None = None) -> Path:
        """The `bin` folder of a conda-forge package, by default in its pinned version."""
        version = version or pins().conda[package]
        name = conda_entry(package, version)

        def fill(scratch: Path) -> None:
            self.progress(f"fetching {package} {version} from conda-forge")
            places = scratch, paths.cache() / name, paths.cache() / "conda" / "repodata"
            command = [sys.executable, "-m", "abeyance.artifacts.conda", f"{package}={version}", *map(str, places)]
            commands.run(f"fetch {package} {version} from conda-forge", command)

        return cache.entry(name, fill, self.progress) / "bin"

    def tool(self, name: str, version: str | None = None) -> Path:
        """A pinned Go program."""
        tool = pins().go[name]
        release = version or tool.default

        def fill(scratch: Path) -> None:
            go.build(self._go(), tool, release, scratch / name, self.progress)

        return cache.entry(tool_entry(name, release), fill, self.progress) / name

    def tool_manifests(self, name: str, version: str, overlay: str) -> list[Obj]:
        """The manifests that a pinned Go program's own module carries at `overlay`."""

        def fill(scratch: Path) -> None:
            self.progress(f"rendering the manifests of {name} {version}")
            objects = self.manifests(str(go.source(self._go(), pins().go[name], version)), overlay)
            (scratch / "objects.json").write_text(json.dumps(objects))

        folder = cache.entry(f"manifests/{name}-{version}-{overlay.replace('/', '-')}", fill, self.progress)
        objects: list[Obj] = json.loads((folder / "objects.json").read_text())
        return objects

    def manifests(self, place: str, overlay: str) -> list[Obj]:
        """The user's manifests, read afresh."""
        return manifests.load(place, overlay, lambda: self.conda("kustomize") / "kustomize")

    def release_tree(self, project: str, address: str, part: str, remedy: str) -> Path:
        """The source tree in the tarball at `address`, of which only the folder `part` is kept."""

        def fill(scratch: Path) -> None:
            self.progress(f"fetching {address}")
            if not (folder := manifests.unpacked(address, remedy) / part).is_dir():
                raise SetupError(f"{address} is not a tarball of {project}'s source: it has no {part}\n  {remedy}")
            shutil.copytree(folder, scratch / part)

        key = hashlib.sha256(address.encode()).hexdigest()[:16]
        return cache.entry(f"manifests/{project}-{key}", fill, self.progress)

    def _go(self) -> Path:
        return go.on_path() or self.conda("go-nocgo") / "go"


def conda_entry(package: str, version: str) -> str:
    return f"conda/{package}-{version}"


def tool_entry(name: str, version: str) -> str:
    return f"tools/{name}-{version}-{cache.digest(pins().go[name].directory(version))[:12]}"
