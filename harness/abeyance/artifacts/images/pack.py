"""Making an image of one program, so that a fresh build needs no Dockerfile."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from abeyance.artifacts.images import oci
from abeyance.artifacts.images.archive import Image, read_image
from abeyance.artifacts.images.layout import add_file, encode, scratch_beside, write_image
from abeyance.artifacts.images.program import linkage
from abeyance.artifacts.images.reference import parse_reference
from abeyance.errors import InputError

#: Distroless images' `nonroot`, which most operators run as.
NON_ROOT = 65532

_LIBRARIES = PurePosixPath("/lib")
_USER = f"{NON_ROOT}:{NON_ROOT}"
_TMP = PurePosixPath("/tmp")


def pack_program(program: Path, archive: Path, *, name: str, path: str, architecture: str | None = None) -> Image:
    """Write the image `name`, whose entry point is `program` at `path`. Equal inputs give equal bytes.

    A dynamically linked program takes this machine's loader and libraries along. Raises InputError for a program
    that could not run on Linux on `architecture`, which is by default this machine's.
    """
    reference = parse_reference(name)
    inside = PurePosixPath(path)
    architecture = architecture or oci.host_architecture()
    if reference.digest:
        raise InputError(f"{name}: a new image cannot be named by digest; give a tag")
    if not inside.is_absolute() or not inside.name or ".." in inside.parts:
        raise InputError(f"{path!r} cannot be a program's place in an image; give an absolute path such as /manager")

    linked = linkage(program, architecture)
    files = {inside: program} | {_LIBRARIES / library: source for library, source in linked.libraries.items()}
    environment = [f"PATH={inside.parent}"]
    if linked.loader:
        files[PurePosixPath(linked.loader)] = linked.loader
        environment.append(f"LD_LIBRARY_PATH={_LIBRARIES}")

    settings = {"Entrypoint": [str(inside)], "Env": environment, "User": _USER, "WorkingDir": "/"}
    with layer_of(files, archive) as layer:
        rootfs = {"type": "layers", "diff_ids": [oci.digest_of(layer)]}
        config = {"os": "linux", "architecture": architecture, "config": settings, "rootfs": rootfs}
        write_image(archive, reference, encode(config), [layer])
    return read_image(archive, architecture=architecture)


@contextmanager
def layer_of(files: dict[PurePosixPath, Path], archive: Path) -> Iterator[IO[bytes]]:
    """A layer with these programs, on its way into `archive`."""
    folders = {_TMP} | {folder for path in files for folder in path.parents[:-1]}
    with scratch_beside(archive) as scratch, (scratch / "layer").open("w+b") as content:
        with tarfile.open(fileobj=content, mode="w") as tar:
            for folder in sorted(folders):
                entry = tarfile.TarInfo(str(folder).lstrip("/"))
                entry.type = tarfile.DIRTYPE
                entry.mode = 0o1777 if folder == _TMP else 0o755
                tar.addfile(entry)
            for path, source in sorted(files.items()):
                with source.open("rb") as file:
                    add_file(tar, str(path).lstrip("/"), file, mode=0o755)
        yield content
