"""The vocabulary of the OCI image format."""

import hashlib
import platform
from typing import Any

Json = dict[str, Any]

INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar"
DOCKER_INDEX = "application/vnd.docker.distribution.manifest.list.v2+json"
DOCKER_MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"

FULL_NAME = "io.containerd.image.name"
#: Holds a full name or only a tag, depending on who wrote it.
REF_NAME = "org.opencontainers.image.ref.name"

#: The most bytes of a manifest or a config that are read into memory.
DOCUMENT_LIMIT = 16 * 2**20


def host_architecture() -> str:
    """This machine's architecture, as images name it."""
    machine = platform.machine().lower()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def blob_path(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def platform_of(described: Json) -> str:
    """`linux/amd64`, from a config or from the `platform` of an index's entry."""
    return f"{described.get('os', 'unknown')}/{described.get('architecture', 'unknown')}"
