"""The vocabulary of the OCI image format."""

import hashlib
import platform
from typing import IO, Any

Json = dict[str, Any]

INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar"

FULL_NAME = "io.containerd.image.name"
#: Holds a full name or only a tag, depending on who wrote it.
REF_NAME = "org.opencontainers.image.ref.name"

#: The most bytes of a manifest or a config that are read into memory.
DOCUMENT_LIMIT = 16 * 2**20


def host_architecture() -> str:
    """This machine's architecture, as images name it."""
    machine = platform.machine().lower()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def digest_of(content: IO[bytes]) -> str:
    content.seek(0)
    checksum = hashlib.sha256()
    while chunk := content.read(2**20):
        checksum.update(chunk)
    return f"sha256:{checksum.hexdigest()}"


def blob_path(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def platform_of(described: Json) -> str:
    """`linux/amd64`, from an image's config."""
    return f"{described.get('os', 'unknown')}/{described.get('architecture', 'unknown')}"
