"""Taking one program out of an image. crane merges the layers into a tar file, whose paths are never written to."""

import gzip
import io
import os
import posixpath
import shutil
import subprocess
import tarfile
from pathlib import Path

from abeyance.artifacts.artifacts import Artifacts
from abeyance.artifacts.images.archive import Image, opened
from abeyance.artifacts.images.layout import encode, scratch_beside, write_image
from abeyance.artifacts.images.reference import parse_reference
from abeyance.errors import InputError

#: The most bytes that all layers together may unpack to.
SIZE_LIMIT = 4 * 2**30

_MAX_LINKS = 40


def extract(image: Image, path: str, target: Path, artifacts: Artifacts, *, limit: int = SIZE_LIMIT) -> None:
    """Copy the program at `path` in `image` to `target`, with no owner or set-id bit. Raises InputError."""
    with scratch_beside(target) as scratch:
        try:
            with tarfile.open(_export(image, scratch, artifacts.conda("crane") / "crane", limit)) as tar:
                content = tar.extractfile(_find(tar, path))
                assert content
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
        except (ValueError, tarfile.TarError) as error:
            raise InputError(f"cannot take {path} out of {image.archive}: {error}") from None
    target.chmod(0o755)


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


def _find(tar: tarfile.TarFile, path: str) -> tarfile.TarInfo:
    """Links mean what they would in a container: `/` is the image's root, and nothing is above it."""
    entries = {posixpath.join("/", entry.name): entry for entry in reversed(tar.getmembers())}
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
    if here not in entries or not entries[here].isfile():
        raise ValueError("the image has no such file")
    return entries[here]
