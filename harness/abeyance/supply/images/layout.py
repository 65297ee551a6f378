"""Writing an archive that is both an OCI layout and what `docker save` writes, so that every engine loads it."""

import hashlib
import io
import json
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from abeyance.errors import SetupError
from abeyance.supply.images import oci
from abeyance.supply.images.reference import Reference


def add_file(tar: tarfile.TarFile, name: str, content: IO[bytes], *, mode: int = 0o644) -> None:
    """Add all of `content`, with no owner and no time, so that equal files give equal archives."""
    entry = tarfile.TarInfo(name)
    entry.mode = mode
    entry.size = content.seek(0, io.SEEK_END)
    content.seek(0)
    tar.addfile(entry, content)


def encode(document: object) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


class Layout:
    """An archive of one image, being written: its blobs first, then its manifest."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def add_blob(self, content: IO[bytes], media_type: str) -> oci.Json:
        """Store `content` and return its descriptor."""
        content.seek(0)
        checksum = hashlib.sha256()
        while chunk := content.read(2**20):
            checksum.update(chunk)
        digest, size = f"sha256:{checksum.hexdigest()}", content.tell()
        if oci.blob_path(digest) not in self._tar.getnames():
            add_file(self._tar, oci.blob_path(digest), content)
        return {"mediaType": media_type, "digest": digest, "size": size}

    def add_manifest(self, content: bytes, name: Reference) -> None:
        manifest = json.loads(content)
        descriptor = self.add_blob(io.BytesIO(content), manifest.get("mediaType", oci.MANIFEST))
        # A node looks for NAME:TAG@DIGEST under NAME@DIGEST, while Docker stores only tags.
        tagged = [str(replace(name, digest=None))] if name.tag else []
        pinned = [str(replace(name, tag=None))] if name.digest else []
        entries = [descriptor | {"annotations": {oci.FULL_NAME: each, oci.REF_NAME: each}} for each in tagged + pinned]
        saved = {
            "RepoTags": tagged,
            "Config": oci.blob_path(manifest["config"]["digest"]),
            "Layers": [oci.blob_path(layer["digest"]) for layer in manifest["layers"]],
        }
        for path, document in {
            "oci-layout": {"imageLayoutVersion": "1.0.0"},
            "index.json": {"schemaVersion": 2, "mediaType": oci.INDEX, "manifests": entries},
            "manifest.json": [saved],
        }.items():
            add_file(self._tar, path, io.BytesIO(encode(document)))


@contextmanager
def writing(archive: Path) -> Iterator[Layout]:
    """Write an archive that takes the place of `archive` whole, or not at all."""
    try:
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent, prefix=f".{archive.name}.") as scratch:
            draft = Path(scratch, archive.name)
            with tarfile.open(draft, "w") as tar:
                yield Layout(tar)
            draft.replace(archive)
    except OSError as error:
        raise SetupError(f"cannot write {archive}: {error.strerror}; make room or choose another folder") from None
