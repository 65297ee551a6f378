"""The one door to everything that is fetched: each thing is made once per user and needs no network afterwards."""

import hashlib
import json
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from abeyance import paths
from abeyance.artifacts import cache, commands, go, manifests
from abeyance.artifacts.downloads import download, mirrored
from abeyance.artifacts.pins import pins
from abeyance.artifacts.sources import Source
from abeyance.errors import InputError, SetupError
from abeyance.history import Obj
from abeyance.locks import Progress
from abeyance.settings import Settings

_PROGRAM = "program"
_OBJECTS = "objects.json"
_TALLY: ContextVar[dict[str, str]] = ContextVar("tally")
#: ELF and Mach-O. A proxy may answer any address with its own page.
_EXECUTABLE = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


@dataclass(frozen=True)
class Fetched:
    """A file or a folder in the cache."""

    path: Path
    #: The digest of the image that it came from, by that image's name.
    digests: dict[str, str]


@contextmanager
def tally() -> Iterator[dict[str, str]]:
    """Gathers the digest of each published file that the block uses, by upstream's address for it."""
    token = _TALLY.set(gathered := dict[str, str]())
    try:
        yield gathered
    finally:
        _TALLY.reset(token)


class Artifacts:
    """Every method raises SetupError, with the cause, for what cannot be had."""

    def __init__(
        self, use: Mapping[str, str], progress: Progress, settings: Settings | None = None, option: str = "--use"
    ) -> None:
        self.use, self.progress, self.settings, self._option = use, progress, settings or Settings(), option

    def source(self, component: str) -> Source:
        return Source.parse(component, self.use, self._option)

    def is_published(self, name: str, version: str) -> bool:
        """Whether this release of a Go program is taken as upstream publishes it, and not from its module."""
        return self.settings.published or version not in pins().go[name].versions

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
        """A Go program: upstream's file if that is asked for, and otherwise compiled from its pin."""
        tool = pins().go[name]
        release = version or tool.default
        if self.is_published(name, release):
            return self._asset(name, release, _PROGRAM)

        def fill(scratch: Path) -> None:
            go.build(self._go(), tool, release, scratch / name, self.progress)

        return cache.entry(tool_entry(name, release), fill, self.progress) / name

    def tool_folder(self, name: str, version: str, part: str) -> Path:
        """A folder of a release's source that stands by itself, such as its Helm chart."""
        if self.is_published(name, version):
            return self._asset(name, version, part)

        def fill(scratch: Path) -> None:
            own = go.source(self._go(), pins().go[name], version) / part
            shutil.copytree(own, scratch / "files", copy_function=shutil.copyfile)

        return cache.entry(f"manifests/{name}-{version}-{part.replace('/', '-')}-files", fill, self.progress) / "files"

    def tool_manifests(self, name: str, version: str, overlay: str, *, dependency: str = "") -> list[Obj]:
        """The manifests that a release has at `overlay` in its source, or that file of a module which it needs."""

        def fill(scratch: Path) -> None:
            self.progress(f"rendering the manifests of {name} {version}")
            tool = pins().go[name]
            tree = go.source(self._go(), tool.model_copy(update={"module": dependency or tool.module}), version)
            objects = self.manifests(str(tree / overlay if dependency else tree), overlay, tool.bundled)
            (scratch / _OBJECTS).write_text(json.dumps(objects))

        if self.is_published(name, version):
            file = self._asset(name, version, overlay, rendered=True)
        else:
            file = (
                cache.entry(f"manifests/{name}-{version}-{overlay.replace('/', '-')}", fill, self.progress) / _OBJECTS
            )
        objects: list[Obj] = json.loads(file.read_text())
        return objects

    def manifests(self, place: str, overlay: str, without: Sequence[str] = ()) -> list[Obj]:
        """The user's manifests, read afresh."""
        place = mirrored(place, self.settings.file_mirror)
        return manifests.load(place, overlay, lambda: self.conda("kustomize") / "kustomize", without)

    def release_tree(self, project: str, address: str, part: str, remedy: str) -> Path:
        """The source tree in the tarball at `address`, of which only the folder `part` is kept."""
        address = mirrored(address, self.settings.file_mirror)

        def fill(scratch: Path) -> None:
            self.progress(f"fetching {address}")
            if not (folder := manifests.unpacked(address, remedy) / part).is_dir():
                raise SetupError(f"{address} is not a tarball of {project}'s source: it has no {part}\n  {remedy}")
            shutil.copytree(folder, scratch / part)

        key = hashlib.sha256(address.encode()).hexdigest()[:16]
        return cache.entry(f"manifests/{project}-{key}", fill, self.progress)

    def _asset(self, name: str, version: str, part: str, *, rendered: bool = False) -> Path:
        """A release's program, a folder, or its manifests as JSON. Nothing is kept that is not what it should be."""
        tool = pins().go[name]
        address = tool.address(part, version)
        asked = mirrored(address, self.settings.file_mirror)

        def fill(scratch: Path) -> None:
            self.progress(f"fetching {asked}")
            with tempfile.TemporaryDirectory(dir=scratch) as work:
                try:
                    file = download(asked, Path(work, "download"))
                except SetupError as error:
                    remedy = f"check that {name} has a release {version}, and the network or --file-mirror"
                    raise SetupError(str(error), remedy=remedy) from None
                (scratch / "digest").write_text(f"sha256:{cache.digest(file)}")
                try:
                    if rendered:
                        objects = self.manifests(str(file), str(Path(tool.within, part)), tool.bundled)
                        (scratch / name).write_text(json.dumps(objects))
                    elif part == _PROGRAM:
                        _program(file, name).rename(scratch / name).chmod(0o755)
                    else:
                        manifests.unpack(file, Path(work, "tree"), str(file)).rename(scratch / name)
                except InputError as error:
                    cause = str(error).replace(str(file), "the file")
                    raise SetupError(f"{asked} is not what {name} {version} publishes: {cause}") from None

        # By the address that is asked, since a mirror may hold another build under upstream's name.
        key = f"{name}-{version}-{cache.fingerprint([asked, part, rendered])[:12]}"
        folder = cache.entry(f"{'tools' if part == _PROGRAM else 'manifests'}/{key}", fill, self.progress)
        if (gathered := _TALLY.get(None)) is not None:
            gathered[address] = (folder / "digest").read_text()
        return folder / name

    def _go(self) -> Path:
        return go.on_path() or self.conda("go-nocgo") / "go"


def _program(file: Path, name: str) -> Path:
    """The download itself, or the program at the top of its tarball. Raises InputError."""
    program = manifests.unpack(file, file.with_name("tree"), str(file)) / name if tarfile.is_tarfile(file) else file
    with suppress(FileNotFoundError), program.open("rb") as content:
        if content.read(4) in _EXECUTABLE:
            return program
    raise InputError(f"{file} holds no program")


def conda_entry(package: str, version: str) -> str:
    return f"conda/{package}-{version}"


def tool_entry(name: str, version: str) -> str:
    return f"tools/{name}-{version}-{cache.digest(pins().go[name].directory(version))[:12]}"
