"""Where to ask for an image: its own registry, or a mirror."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from abeyance.artifacts.images.reference import Reference
from abeyance.errors import InputError

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@dataclass(frozen=True)
class Endpoint:
    scheme: str
    host: str
    repository: str


def endpoint(reference: Reference, mirror: str | None) -> Endpoint:
    """A bare HOST:PORT means HTTPS, except on loopback. A mirror's path goes before the repository's name."""
    address = mirror or reference.registry
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        valid = parts.scheme in ("", "http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if "@" in address:
        raise InputError("a mirror's address cannot hold a login; use `docker login`")
    if not valid:
        raise InputError(f"{address!r} is not a registry's address; give HOST:PORT or an http(s) URL")
    prefix = f"{parts.path.strip('/')}/".removeprefix("v2/").lstrip("/")
    scheme = parts.scheme or ("http" if parts.hostname in _LOOPBACK else "https")
    return Endpoint(scheme, parts.netloc, prefix + reference.repository)
