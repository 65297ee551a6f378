"""Reading manifests from wherever a user may keep them."""

import atexit
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path, PurePosixPath

from abeyance.artifacts import commands
from abeyance.artifacts.downloads import download
from abeyance.errors import InputError, SetupError
from abeyance.files import parse_yaml, read_pasted
from abeyance.history import Obj, dig

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MAX_UNPACKED = 2 * 1024**3


def load(place: str, overlay: str, kustomize: Callable[[], Path], without: Sequence[str] = ()) -> list[Obj]:
    """The objects in a YAML file, a kustomize directory or a tarball, given by path or URL.

    A directory or tarball that is a whole source tree has its kustomization at `overlay`. The kustomizations in its
    folders `without` are taken to be empty.
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = _fetch(place, Path(scratch))
        if path.is_file():
            return _objects(read_pasted(path), place)
        if without and (path / overlay).is_dir():
            path = _emptied(path, overlay, without, Path(scratch, "emptied"))
        for directory in (path, path / overlay):
            if is_kustomization(directory):
                return _objects(commands.run(f"render {place}", [kustomize(), "build", directory]), place)
    raise InputError(f"{place}: no kustomization.yaml, at the top or in {overlay}")


def is_kustomization(folder: Path) -> bool:
    return any((folder / name).is_file() for name in KUSTOMIZATIONS)


def _emptied(tree: Path, overlay: str, folders: Sequence[str], target: Path) -> Path:
    """A copy of the part of the tree that holds its manifests."""
    top = PurePosixPath(overlay).parts[0]
    for file in filter(Path.is_file, (tree / top).rglob("*")):
        copy = target / file.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.name in KUSTOMIZATIONS and file.parent.relative_to(tree).as_posix() in folders:
            copy.write_text("resources: []\n")
        else:
            shutil.copyfile(file, copy)
    return target


@cache
def unpacked(place: str, remedy: str) -> Path:
    """A file or folder on this machine. A URL is read once, so that all environments get the same tree."""
    scratch = Path(tempfile.mkdtemp(prefix="abeyance-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    try:
        return _fetch(place, scratch)
    except SetupError as error:
        raise SetupError(f"{error}\n  {remedy}") from None


def _fetch(place: str, scratch: Path) -> Path:
    path = download(place, scratch / "download") if "://" in place else Path(place).expanduser().absolute()
    return unpack(path, scratch / "tree", place) if path.is_file() and tarfile.is_tarfile(path) else path


def unpack(archive: Path, target: Path, origin: str) -> Path:
    """Unpack a tarball, and return its top directory if it has just one."""
    try:
        with tarfile.open(archive) as tar:
            too_large = InputError(f"{origin}: unpacks to more than {MAX_UNPACKED // 1024**3} GiB")
            if sum(member.size for member in tar) > MAX_UNPACKED:
                raise too_large
            target.mkdir()
            # Links become copies, so the sizes in the listing are only the least that it can come to.
            written = accumulate(_extract(tar, member, target) for member in tar)
            if any(total > MAX_UNPACKED for total in written):
                raise too_large
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{origin}: cannot be unpacked: {error}") from None
    entries = list(target.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else target


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> int:
    """Returns the bytes written: plain files only, so no link leads outside. Debian 12's tarfile has no filters."""
    name = PurePosixPath(member.name)
    if name.is_absolute() or ".." in name.parts:
        raise tarfile.TarError(f"{member.name} leads outside the archive's folder")
    try:
        content = tar.extractfile(member)  # For a link, the content of the member that it names.
    except (KeyError, RecursionError):
        content = None
    if not content:
        return 0
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    with content, (target / name).open("wb") as file:
        shutil.copyfileobj(content, file)
        return file.tell()


def _objects(text: str, origin: str) -> list[Obj]:
    objects = []
    for number, document in enumerate(parse_yaml(text, origin, as_kubectl=True), 1):
        for each in dig(document, "items", default=[]) if dig(document, "kind") == "List" else [document]:
            if not (dig(each, "apiVersion") and dig(each, "kind") and dig(each, "metadata", "name")):
                raise InputError(f"{origin}: document {number} lacks an apiVersion, a kind or a name")
            objects.append(each)
    if not objects:
        raise InputError(f"{origin}: holds no Kubernetes objects")
    return objects
