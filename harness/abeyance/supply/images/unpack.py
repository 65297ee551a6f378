"""Laying an image's files out in a folder.

An image's links mean what they would in a container: `/` is the folder. Every path is resolved by that rule here,
never by the operating system, which is what keeps writes inside the folder.
"""

import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from abeyance.errors import InputError
from abeyance.supply.images.archive import Image, opened

#: The most bytes that all layers together may unpack to.
SIZE_LIMIT = 4 * 2**30

#: Each entry costs at least a disk block, so that the limit also bounds their number.
_BLOCK = 4096
_MAX_LINKS = 40
_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"
_ZSTD = b"\x28\xb5\x2f\xfd"


def unpack(image: Image, folder: Path, *, limit: int = SIZE_LIMIT) -> None:
    """Make `folder`, which must be new or empty, hold the files of `image`: all of them, or none and InputError.

    Owners, devices and set-id bits are left out. Links are kept as they are, so find files with `locate`.
    """
    try:
        if folder.exists() and any(folder.iterdir()):
            raise ValueError("the folder is not empty; choose another")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with opened(image.archive) as members, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            tree = _Tree(Path(scratch, "root"), limit)
            for layer in image.layers:
                tree.apply(members.open(layer))
            tree.root.replace(folder)
    except (tarfile.TarError, EOFError, zlib.error):
        raise InputError(f"cannot unpack {image.archive}: a layer is damaged; save or pull the image again") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot unpack {image.archive} into {folder}: {error}") from None


def locate(folder: Path, path: str) -> Path:
    """Where `path` leads within the image unpacked in `folder`. The file need not exist."""
    here: list[str] = []
    ahead = path.split("/")
    links = 0
    while ahead:
        part = ahead.pop(0)
        if part == "..":
            here = here[:-1]
        elif part in ("", "."):
            continue
        elif (link := folder.joinpath(*here, part)).is_symlink():
            links += 1
            if links > _MAX_LINKS:
                raise InputError(f"the image's links at {path} form a loop")
            target = link.readlink()
            here = [] if target.is_absolute() else here
            ahead = str(target).split("/") + ahead
        else:
            here.append(part)
    return folder.joinpath(*here)


class _Tree:
    def __init__(self, root: Path, limit: int) -> None:
        root.mkdir()
        self.root = root
        self._limit = limit
        self._used = 0
        #: What the current layer wrote, which its own whiteouts leave alone.
        self._fresh: set[Path] = set()

    def apply(self, layer: IO[bytes]) -> None:
        if layer.read(len(_ZSTD)) == _ZSTD:
            raise ValueError("a layer is compressed with zstd; use an image with gzip layers")
        layer.seek(0)
        self._fresh.clear()
        with tarfile.open(fileobj=layer, mode="r|*") as tar:
            for entry in tar:
                self._used += max(entry.size, _BLOCK)
                if self._used > self._limit:
                    raise ValueError(f"its files exceed the limit of {self._limit:,} bytes")
                path = self._place(entry.name)
                if path == self.root:
                    continue
                if path.name.startswith(_WHITEOUT):
                    self._white_out(path)
                else:
                    self._write(path, entry, tar)

    def _place(self, name: str) -> Path:
        """Follows links in all but the last part, which an entry replaces."""
        path = PurePosixPath(name)
        if ".." in path.parts:
            raise ValueError(f"the entry {name!r} leads out of the image")
        return locate(self.root, str(path.parent)) / path.name

    def _white_out(self, marker: Path) -> None:
        hidden = marker.name.removeprefix(_WHITEOUT)
        if hidden in ("", ".", ".."):
            raise ValueError(f"the whiteout {marker.name!r} names no file")
        if marker.name == _OPAQUE:
            self._fresh.update(marker.parents)
            self._hide(marker.parent)
        else:
            self._hide(marker.with_name(hidden))

    def _hide(self, path: Path) -> None:
        if path not in self._fresh:
            _remove(path)
        elif _is_folder(path):
            for child in list(path.iterdir()):
                self._hide(child)

    def _write(self, path: Path, entry: tarfile.TarInfo, tar: tarfile.TarFile) -> None:
        if not (entry.isdir() and _is_folder(path)):
            _remove(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._fresh.update([path, *path.parents])
        if entry.isdir():
            path.mkdir(exist_ok=True)
        elif entry.issym():
            path.symlink_to(entry.linkname)
        elif entry.islnk():
            os.link(self._place(entry.linkname), path, follow_symlinks=False)
        elif entry.isfile() and (content := tar.extractfile(entry)):
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(entry.mode & 0o755 | 0o600)


def _is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
