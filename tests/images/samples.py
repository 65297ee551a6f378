"""Small images and programs, made without the code under test, and a way to look into an image."""

import gzip
import hashlib
import io
import json
import struct
import tarfile
from pathlib import Path

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.oci import host_architecture
from abeyance.artifacts.images.unpack import extract
from abeyance.settings import Settings

Entry = tuple[tarfile.TarInfo, bytes]


def artifacts(mirror: str | None = None) -> Artifacts:
    return Artifacts({}, print, Settings(mirror=mirror))


def content(image, path: str, **options) -> bytes:
    """A file of an image, as crane reads it."""
    target = image.archive.with_name("extracted")
    extract(image, path, target, artifacts(), **options)
    return target.read_bytes()


def zstd(data: bytes) -> bytes:
    """A frame with one raw block, of at most 128 KiB."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def file(name: str, content: bytes = b"", mode: int = 0o644) -> Entry:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), mode
    return entry, content


def special(name: str, kind: bytes, target: object = "") -> Entry:
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, str(target)
    return entry, b""


def symlink(name: str, target: object) -> Entry:
    return special(name, tarfile.SYMTYPE, target)


def tar(*entries: Entry) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for entry, content in entries:
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def config(*layers: bytes, architecture: str | None = None) -> bytes:
    document = {
        "os": "linux",
        "architecture": architecture or host_architecture(),
        "config": {"Entrypoint": ["/manager"]},
        "rootfs": {"type": "layers", "diff_ids": [digest(layer) for layer in layers]},
    }
    return json.dumps(document).encode()


def descriptor(content: bytes, kind: str) -> dict[str, object]:
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest(content), "size": len(content)}


def oci_image(layer: bytes, architecture: str | None = None, packing: str = "gzip") -> tuple[bytes, list[bytes]]:
    """A manifest, and the blobs that it names: the config, then the layer."""
    blobs = [
        config(layer, architecture=architecture),
        zstd(layer) if packing == "zstd" else gzip.compress(layer, mtime=0) if packing else layer,
    ]
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": descriptor(blobs[0], "config.v1+json"),
        "layers": [descriptor(blobs[1], f"layer.v1.tar+{packing}".rstrip("+"))],
    }
    return json.dumps(manifest).encode(), blobs


def oci_index(manifests: dict[str, bytes]) -> bytes:
    entries = [
        descriptor(manifest, "manifest.v1+json") | {"platform": {"os": "linux", "architecture": architecture}}
        for architecture, manifest in manifests.items()
    ]
    index = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": entries}
    return json.dumps(index).encode()


def docker_save(path: Path, *layers: bytes) -> Path:
    files = {f"{number}/layer.tar": layer for number, layer in enumerate(layers)}
    manifest = json.dumps([{"Config": "config.json", "RepoTags": ["operator:1"], "Layers": list(files)}])
    files |= {"config.json": config(*layers), "manifest.json": manifest.encode()}
    path.write_bytes(tar(*(file(name, content) for name, content in files.items())))
    return path


def elf(*, machine: int = 62, system: int = 0, loader: bytes = b"") -> bytes:
    """Only the headers of a program, by default a static one for linux/amd64."""
    header = struct.pack("<7sB10xH12xQ14xHH6x", b"\x7fELF\x02\x01\x01", system, machine, 64, 56, 1)
    return header + struct.pack("<I4xQ16xQ16x", 3 if loader else 1, 120, len(loader)) + loader
