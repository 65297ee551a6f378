"""Taking a program or a folder out of an image. crane merges the layers into one tar file."""

import gzip
import io
import os
import posixpath
import shutil
import subprocess
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from abeyance.artifacts.artifacts import Artifacts
from abeyance.artifacts.images.archive import Image, opened
from abeyance.artifacts.images.layout import encode, scratch_beside, write_image
from abeyance.artifacts.images.reference import parse_reference
from abeyance.errors import InputError

#: The most bytes that all layers together may unpack to.
SIZE_LIMIT = 4 * 2**30

_MAX_LINKS = 40
#: By absolute path, with no `..` in it.
_Entries = dict[str, tarfile.TarInfo]


def extract(
    image: Image, path: str | Sequence[str], target: Path, artifacts: Artifacts, *, limit: int = SIZE_LIMIT
) -> None:
    """Copy the program at `path`, or at the first of several that has one, with no owner or set-id bit.

    Raises InputError.
    """
    places = [path] if isinstance(path, str) else path
    with _files(image, " or ".join(places), target, artifacts, limit) as (tar, entries):
        found = (entries.get(_followed(entries, each)) for each in places)
        if not (entry := next((each for each in found if each and each.isfile()), None)):
            raise ValueError("the image has no such file")
        _copy(tar, entry, target)
    target.chmod(0o755)


def extract_folder(image: Image, path: str, target: Path, artifacts: Artifacts) -> None:
    """Copy the plain files under `path`. Raises InputError."""
    with _files(image, path, target, artifacts, SIZE_LIMIT) as (tar, entries):
        top = _followed(entries, path).rstrip("/") + "/"
        if not (inside := [name for name, entry in entries.items() if name.startswith(top) and entry.isfile()]):
            raise ValueError("the image has no such folder")
        for name in inside:
            _copy(tar, entries[name], target / name.removeprefix(top))


@contextmanager
def _files(
    image: Image, what: str, target: Path, artifacts: Artifacts, limit: int
) -> Iterator[tuple[tarfile.TarFile, _Entries]]:
    with scratch_beside(target) as scratch:
        try:
            with tarfile.open(_export(image, scratch, artifacts.conda("crane") / "crane", limit)) as tar:
                yield (
                    tar,
                    {posixpath.normpath(f"/{each.name.lstrip('/')}"): each for each in reversed(tar.getmembers())},
                )
        except (ValueError, tarfile.TarError) as error:
            name = " in ".join([*image.names[:1], str(image.archive)])
            raise InputError(f"cannot take {what} out of {name}: {error}") from None


def _copy(tar: tarfile.TarFile, entry: tarfile.TarInfo, target: Path) -> None:
    content = tar.extractfile(entry)
    assert content
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        shutil.copyfileobj(content, file)


def _export(image: Image, scratch: Path, crane: Path, limit: int) -> Path:
    # crane reads only a plain archive of one image, and decompresses layers only if the first is compressed.
    with opened(image.archive) as members:
        layers = [io.BytesIO(gzip.compress(bytes(1024))), *map(members.open, image.layers)]
        config = encode({"rootfs": {"diff_ids": [image.digest] * len(layers)}})  # It only counts them.
        write_image(scratch / "image.tar", parse_reference("image"), config, layers)
    command, env, pipe = [str(crane), "export", "-", "-"], os.environ | {"TMPDIR": str(scratch)}, subprocess.PIPE
    with (
        (scratch / "image.tar").open("rb") as source,
        (scratch / "files.tar").open("wb") as files,
        subprocess.Popen(command, stdin=source, stdout=pipe, stderr=pipe, env=env) as export,
    ):
        while export.stdout and (chunk := export.stdout.read(2**20)):
            files.write(chunk)
            if files.tell() > limit:
                raise ValueError(f"its files exceed the limit of {limit:,} bytes")
        error = export.communicate()[1].decode(errors="replace").strip()
    if export.returncode:
        raise ValueError(f"a layer is damaged ({error}); save or pull the image again")
    return scratch / "files.tar"


def _followed(entries: _Entries, path: str) -> str:
    """Links mean what they would in a container: `/` is the image's root, and nothing is above it."""
    here, ahead, links = "/", path.split("/"), 0
    while ahead:
        step = posixpath.normpath(posixpath.join(here, ahead.pop(0)))
        if (entry := entries.get(step)) and (entry.issym() or entry.islnk()):
            if (links := links + 1) > _MAX_LINKS:
                raise ValueError("its links form a loop")
            here = "/" if entry.islnk() or entry.linkname.startswith("/") else here
            ahead = entry.linkname.split("/") + ahead
        else:
            here = step
    return here
