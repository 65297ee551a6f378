"""An image's program, or a folder of its files, in the cache: what a backend with no containers runs."""

import platform
import posixpath
from collections.abc import Callable
from pathlib import Path

from abeyance.artifacts import cache
from abeyance.artifacts.artifacts import Artifacts, Fetched
from abeyance.artifacts.images.archive import Image, as_archive, read_image
from abeyance.artifacts.images.pull import pull, resolve
from abeyance.artifacts.images.unpack import extract, extract_folder
from abeyance.errors import InputError, SetupError
from abeyance.history import dig

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def program_of(image: str, command: str | None, artifacts: Artifacts, *, fixed: bool) -> Fetched:
    """The program that a container's `command` names, or else the entry point, from a reference or an archive.

    A name that is not `fixed` is looked up again, since tags move. Raises InputError and SetupError.
    """
    if platform.system() != "Linux":
        raise SetupError(f"{image} holds a program for Linux, which cannot run here", remedy="use --backend kind")

    def take(whole: Image, target: Path) -> None:
        extract(whole, _places(whole, command), target, artifacts)

    return _taken(image, f"program {command}", "manager", take, artifacts, fixed=fixed)


def folder_of(image: str, path: str, artifacts: Artifacts, *, fixed: bool) -> Fetched:
    """Like `program_of`, for the files under `path`."""

    def take(whole: Image, target: Path) -> None:
        extract_folder(whole, path, target, artifacts)

    return _taken(image, f"folder {path}", "files", take, artifacts, fixed=fixed)


def _taken(
    image: str, what: str, name: str, take: Callable[[Image, Path], None], artifacts: Artifacts, *, fixed: bool
) -> Fetched:
    saved = read_image(file) if (file := as_archive(image)) else None
    known = saved.digest if saved else image.partition("@")[2] or (None if fixed else resolve(image, artifacts))

    def fill(folder: Path) -> None:
        digest = known or resolve(image, artifacts)
        if not saved:
            artifacts.progress(f"pulling {image}")
        whole = saved or pull(f"{image.partition('@')[0]}@{digest}", folder / "image.tar", artifacts)
        take(whole, folder / name)
        (folder / "image.tar").unlink(missing_ok=True)
        (folder / "digest").write_text(digest)

    # A mirror may hold another build under upstream's name.
    key = cache.fingerprint([known or [image, artifacts.settings.mirror], what])
    folder = cache.entry(f"tools/image-{key[:16]}", fill, artifacts.progress)
    return Fetched(folder / name, {image: (folder / "digest").read_text()})


def _places(image: Image, command: str | None) -> list[str]:
    """Where a container runtime would look for it."""
    settings = image.config.get("config") or {}
    if not (command := command or dig(settings, "Entrypoint", 0) or dig(settings, "Cmd", 0)):
        raise InputError(f"{', '.join(image.names)}: neither the image nor the manifests name its program")
    if "/" in command:
        return [posixpath.join(settings.get("WorkingDir") or "/", command)]
    variables = dict(each.partition("=")[::2] for each in settings.get("Env") or ())
    return [posixpath.join(folder, command) for folder in variables.get("PATH", _PATH).split(":")]
