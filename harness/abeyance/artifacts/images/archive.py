"""Reading image archives: `docker save`'s format and the OCI layout, plain or compressed with gzip."""

import io
import json
import posixpath
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from abeyance.artifacts.images import oci
from abeyance.artifacts.images.reference import parse_reference
from abeyance.errors import InputError

_REMEDY = "make one with `docker save` or `podman save`"
_MAX_NESTING = 4
SUFFIXES = (".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class Image:
    """One image in an archive."""

    archive: Path
    #: In full, as in `docker.io/library/busybox:latest`. There may be none.
    names: tuple[str, ...]
    #: The digest of the config. Engines show it as the image's id, and it is the same in every format.
    digest: str
    #: The whole document; `Entrypoint`, `Env` and `User` are under its key `config`.
    config: oci.Json
    #: Members of the archive, lowest first.
    layers: tuple[str, ...]

    @property
    def platform(self) -> str:
        return oci.platform_of(self.config)


class Members:
    """The files in an archive, by name."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self._entries = {posixpath.normpath(entry.name): entry for entry in tar}

    def __contains__(self, name: str) -> bool:
        return posixpath.normpath(name) in self._entries

    def open(self, name: str) -> IO[bytes]:
        file = self._tar.extractfile(self._entries[posixpath.normpath(name)]) if name in self else None
        if file is None:
            raise ValueError(f"it lacks {name}")
        return file

    def read(self, name: str) -> bytes:
        content = self.open(name).read(oci.DOCUMENT_LIMIT)
        if name.startswith("blobs/sha256/") and oci.blob_path(oci.digest_of(io.BytesIO(content))) != name:
            raise ValueError(f"{name} does not match its digest")
        return content

    def document(self, name: str) -> Any:
        return json.loads(self.read(name))


@contextmanager
def opened(archive: Path) -> Iterator[Members]:
    try:
        file = archive.open("rb")
    except OSError as error:
        raise InputError(f"{archive}: {error.strerror}") from None
    with file:
        try:
            tar = tarfile.open(fileobj=file)  # noqa: SIM115 - it holds nothing but `file`
            members = Members(tar)
        except (tarfile.TarError, EOFError, OSError, zlib.error):
            raise InputError(f"{archive} is not an image archive: not a whole tar file; {_REMEDY}") from None
        yield members


def as_archive(text: str) -> Path | None:
    """The file that `text` names, unless it is an image reference."""
    file = Path(text).expanduser()
    return file.absolute() if file.is_file() or text.endswith(SUFFIXES) else None


def read_archive(archive: Path) -> list[Image]:
    """The images in `archive`, at least one. Raises InputError."""
    images: dict[str, Image] = {}
    with opened(archive) as members:
        try:
            for names, config_path, layers in _entries(members):
                if lacking := [layer for layer in layers if layer not in members]:
                    raise ValueError(f"it lacks {lacking[0]}")
                config = members.read(config_path)
                digest = oci.digest_of(io.BytesIO(config))
                image = images.get(digest) or Image(archive, (), digest, dict(json.loads(config)), tuple(layers))
                full_names = [str(parse_reference(name)) for name in names]
                images[digest] = replace(image, names=tuple(dict.fromkeys([*image.names, *full_names])))
        except (ValueError, InputError) as error:
            raise InputError(f"{archive} is not an image archive: {error}; {_REMEDY}") from None
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{archive} is not an image archive: a manifest is malformed; {_REMEDY}") from None
    if not images:
        raise InputError(f"{archive} holds no image; {_REMEDY}")
    return list(images.values())


def read_image(archive: Path, *, architecture: str | None = None) -> Image:
    """The one image in `archive` for Linux on `architecture`, by default this machine's. Raises InputError."""
    platform = f"linux/{architecture or oci.host_architecture()}"
    images = read_archive(archive)
    fitting = [image for image in images if image.platform == platform]
    if len(fitting) != 1:
        held = ", ".join(f"{image.names[0] if image.names else image.digest} ({image.platform})" for image in images)
        raise InputError(f"{archive} holds {held}; save exactly one image for {platform}")
    return fitting[0]


_Entry = tuple[list[str], str, list[str]]


def _entries(members: Members) -> Iterator[_Entry]:
    """Each image's names, config and layers. An archive in both formats may have some names in only one."""
    if "index.json" in members:
        yield from _indexed(members, members.document("index.json"), [], depth=0)
    if "manifest.json" in members:
        for saved in members.document("manifest.json"):
            yield saved.get("RepoTags") or [], saved["Config"], saved["Layers"]


def _indexed(members: Members, index: oci.Json, inherited: list[str], *, depth: int) -> Iterator[_Entry]:
    if depth > _MAX_NESTING:
        raise ValueError("its indexes nest too deeply")
    for entry in index["manifests"]:
        path = oci.blob_path(entry["digest"])
        # Docker lists the platforms that it did not save, and attestations as the system `unknown`.
        if path not in members or entry.get("platform", {}).get("os") == "unknown":
            continue
        names = _names(entry.get("annotations") or {}) or inherited
        manifest = members.document(path)
        if "manifests" in manifest:
            yield from _indexed(members, manifest, names, depth=depth + 1)
        else:
            layers = [oci.blob_path(layer["digest"]) for layer in manifest["layers"]]
            yield names, oci.blob_path(manifest["config"]["digest"]), layers


def _names(annotations: dict[str, str]) -> list[str]:
    name = annotations.get(oci.FULL_NAME) or annotations.get(oci.REF_NAME, "")
    is_bare_tag = "/" not in name and ":" not in name
    return [] if is_bare_tag else [name]
