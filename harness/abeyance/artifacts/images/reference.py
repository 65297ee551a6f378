"""Image references, completed as Docker completes them, and where to ask for one: its registry, or a mirror."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from abeyance.errors import InputError

DOCKER_HUB = "docker.io"

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_WORD = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_REGISTRY = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?")
_REPOSITORY = re.compile(rf"{_WORD}(?:/{_WORD})*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


@dataclass(frozen=True)
class Reference:
    """Has a tag, a digest or both. With both, the digest decides."""

    registry: str
    repository: str
    tag: str | None = None
    digest: str | None = None

    def __str__(self) -> str:
        tag = f":{self.tag}" if self.tag else ""
        digest = f"@{self.digest}" if self.digest else ""
        return f"{self.registry}/{self.repository}{tag}{digest}"


def parse_reference(text: str) -> Reference:
    """Read `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`, or raise InputError."""

    def require(holds: object, rule: str) -> None:
        if not holds:
            raise InputError(f"{text!r} is not an image reference: {rule}")

    require("://" not in text, "leave out the scheme")
    name, at, digest = text.partition("@")
    registry, slash, path = name.partition("/")
    if not (slash and (registry == "localhost" or re.search(r"[.:]", registry))):
        registry, path = DOCKER_HUB, name
    repository, colon, tag = path.partition(":")

    require(_REGISTRY.fullmatch(registry), "a registry is HOST or HOST:PORT")
    require(_REPOSITORY.fullmatch(repository), "a name is lower-case letters and digits, joined by . _ - or /")
    require(not colon or _TAG.fullmatch(tag), "a tag is 1 to 128 letters, digits and . _ -")
    require(not at or _DIGEST.fullmatch(digest), "a digest is sha256: and 64 hexadecimal digits")

    if registry == "index.docker.io":
        registry = DOCKER_HUB
    if registry == DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Reference(registry, repository, tag or (None if digest else "latest"), digest or None)


@dataclass(frozen=True)
class Location:
    scheme: str
    host: str
    repository: str


def endpoint(reference: Reference, mirror: str | None) -> Location:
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
    return Location(scheme, parts.netloc, prefix + reference.repository)
