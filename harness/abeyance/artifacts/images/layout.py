"""Writing an archive that is both an OCI layout and what `docker save` writes, so that every engine loads it.

crane writes only one or the other, and changes an image's settings only in a registry.
"""

import io
import json
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from abeyance.artifacts.images import oci
from abeyance.artifacts.images.reference import Reference
from abeyance.errors import SetupError

_COMPRESSIONS = {b"\x1f\x8b": "+gzip", b"\x28\xb5": "+zstd"}


def write_image(
    archive: Path, name: Reference, config: bytes, layers: Sequence[IO[bytes]], manifest: bytes | None = None
) -> None:
    """Replace `archive` whole, or not at all. A pulled image keeps its own `manifest`, and so its digest."""
    files: dict[str, IO[bytes]] = {}

    def add(content: IO[bytes], media_type: str) -> oci.Json:
        digest = oci.digest_of(content)
        files[oci.blob_path(digest)] = content
        return {"mediaType": media_type, "digest": digest, "size": content.tell()}

    stored = [add(each, _layer_type(each)) for each in layers]
    described = add(io.BytesIO(config), oci.CONFIG)
    manifest = manifest or encode(
        {"schemaVersion": 2, "mediaType": oci.MANIFEST, "config": described, "layers": stored}
    )
    descriptor = add(io.BytesIO(manifest), json.loads(manifest).get("mediaType", oci.MANIFEST))
    # A node looks for NAME:TAG@DIGEST under NAME@DIGEST, while Docker stores only tags.
    tagged = [str(replace(name, digest=None))] if name.tag else []
    pinned = [str(replace(name, tag=None))] if name.digest else []
    entries = [descriptor | {"annotations": {oci.FULL_NAME: each, oci.REF_NAME: each}} for each in tagged + pinned]
    paths = [oci.blob_path(each["digest"]) for each in (described, *stored)]
    documents = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {"schemaVersion": 2, "mediaType": oci.INDEX, "manifests": entries},
        "manifest.json": [{"RepoTags": tagged, "Config": paths[0], "Layers": paths[1:]}],
    }
    files |= {path: io.BytesIO(encode(document)) for path, document in documents.items()}
    with scratch_beside(archive) as scratch:
        with tarfile.open(scratch / "draft", "w") as tar:
            for path, content in files.items():
                add_file(tar, path, content)
        (scratch / "draft").replace(archive)


@contextmanager
def scratch_beside(file: Path) -> Iterator[Path]:
    """A folder on the disk that is to hold `file`, since /tmp may be too small for an image."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name}.") as scratch:
            yield Path(scratch)
    except OSError as error:
        raise SetupError(f"cannot write {file}: {error.strerror}; make room or choose another folder") from None


def add_file(tar: tarfile.TarFile, name: str, content: IO[bytes], *, mode: int = 0o644) -> None:
    """Add all of `content`, with no owner and no time, so that equal files give equal archives."""
    entry = tarfile.TarInfo(name)
    entry.mode = mode
    entry.size = content.seek(0, io.SEEK_END)
    content.seek(0)
    tar.addfile(entry, content)


def encode(document: object) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def _layer_type(content: IO[bytes]) -> str:
    content.seek(0)
    return oci.LAYER + _COMPRESSIONS.get(content.read(2), "")
