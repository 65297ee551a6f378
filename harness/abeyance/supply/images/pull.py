"""Copying an image from a registry into an archive."""

import io
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from abeyance.errors import SetupError
from abeyance.supply.images import oci
from abeyance.supply.images.archive import Image, read_image
from abeyance.supply.images.endpoint import endpoint
from abeyance.supply.images.layout import Layout, writing
from abeyance.supply.images.reference import DIGEST, Reference, parse_reference

if TYPE_CHECKING:
    from abeyance.supply.images.registry import Registry


def pull(name: str, archive: Path, *, mirror: str | None = None, architecture: str | None = None) -> Image:
    """Write the image `name` for Linux on `architecture`, by default this machine's, with every digest verified.

    With a `mirror` (HOST:PORT or a URL) only the mirror is asked, and the image keeps its name. Raises InputError for
    a malformed name or mirror, and SetupError for the rest, leaving `archive` as it was.
    """
    from abeyance.supply.images.registry import Registry  # HTTP and TLS are slow to import

    reference = parse_reference(name)
    registry = Registry(endpoint(reference, mirror))
    architecture = architecture or oci.host_architecture()
    try:
        _copy_image(registry, reference, f"linux/{architecture}", archive)
    except SetupError as error:
        raise SetupError(f"cannot pull {reference}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SetupError(
            f"cannot pull {reference}: the answer is not an OCI or Docker image; check the name and the address"
        ) from None
    return read_image(archive, architecture=architecture)


def _copy_image(registry: "Registry", reference: Reference, platform: str, archive: Path) -> None:
    content = _document(registry, "manifests", reference.digest or reference.tag or "latest")
    if entries := json.loads(content).get("manifests"):
        # Of several variants, the first is the plainest.
        offered = {oci.platform_of(entry.get("platform", {})): entry for entry in reversed(entries)}
        _require_platform(platform, set(offered))
        content = _document(registry, "manifests", _digest(offered[platform]))
    manifest = json.loads(content)
    config = _document(registry, "blobs", _digest(manifest["config"]))
    _require_platform(platform, {oci.platform_of(json.loads(config))})

    with writing(archive) as layout:
        layout.add_blob(io.BytesIO(config), oci.CONFIG)
        for layer in manifest["layers"]:
            _copy_layer(registry, layer, layout, archive.parent)
        layout.add_manifest(content, reference)


def _document(registry: "Registry", kind: str, version: str) -> bytes:
    content = b""
    for chunk in registry.get(f"{kind}/{version}"):
        content += chunk
        if len(content) > oci.DOCUMENT_LIMIT:
            raise ValueError("too large for a manifest or a config")
    if DIGEST.fullmatch(version):
        _require_digest(version, oci.digest_of(content))
    return content


def _copy_layer(registry: "Registry", layer: oci.Json, layout: Layout, scratch: Path) -> None:
    digest = _digest(layer)
    with tempfile.TemporaryFile(dir=scratch) as content:
        for chunk in registry.get(f"blobs/{digest}"):
            content.write(chunk)
            if content.tell() > layer["size"]:
                break
        _require_digest(digest, layout.add_blob(content, layer["mediaType"])["digest"])


def _digest(descriptor: oci.Json) -> str:
    digest: str = descriptor["digest"]
    if not DIGEST.fullmatch(digest):
        raise ValueError("not a digest")
    return digest


def _require_digest(wanted: str, received: str) -> None:
    if received != wanted:
        raise SetupError(f"what arrived does not match its digest {wanted}; try again, or push the image again")


def _require_platform(wanted: str, offered: set[str]) -> None:
    if wanted not in offered:
        others = ", ".join(sorted(offered - {"unknown/unknown"})) or "no platform"
        raise SetupError(f"it is built for {others}; use an image for {wanted}")
