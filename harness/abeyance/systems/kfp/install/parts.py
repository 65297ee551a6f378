"""What `--use` may replace in KFP, and how it names the API of an install that is there already."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from abeyance.artifacts import Source
from abeyance.artifacts.sources import executable
from abeyance.backends.base import ImageChoice
from abeyance.errors import InputError
from abeyance.files import read_text
from abeyance.network.tls import trusting

#: Each program's name in its image.
_PROGRAMS = {
    "api-server": "apiserver",
    "persistence-agent": "persistence_agent",
    "driver": "driver",
    "launcher": "launcher-v2",
    "workflow-controller": "workflow-controller",
    "argoexec": "argoexec",
}
_IMAGES = (*_PROGRAMS, "mysql", "seaweedfs", "metadata", "wait")
_IN_RUNS = ("driver", "launcher", "argoexec")

PARTS = (
    *_PROGRAMS,
    *(f"{each}-image" for each in _IMAGES),
    *("argo", "namespace", "run-namespace", "endpoint", "token-file", "ca-file"),
)
#: KFP refuses a token that is meant for the API server.
TOKEN_COMMAND = "kubectl create token SERVICEACCOUNT --audience=pipelines.kubeflow.org"


def replacements(source: Source) -> dict[str, tuple[str | None, Path | None]]:
    """The image and the program of each part that has either replaced. Raises InputError."""
    found = {}
    for part in _IMAGES:
        image, given = source.extra.get(f"{part}-image"), source.extra.get(part)
        program = executable(f"kfp.{part}", given, source.option) if given else None
        if part == "api-server":
            image, program = image or source.image, program or source.binary
        if image or program:
            found[part] = image, program
    return found


def choices(source: Source, shipped: dict[str, str]) -> dict[str, ImageChoice]:
    """What stands for each image that the manifests name."""
    replaced, chosen = replacements(source), {}
    for part, name in shipped.items():
        image, program = replaced.get(part, (None, None))
        programs = {_PROGRAMS[part]: program} if program else {}
        pinned = not (image or source.checkout or source.manifests)
        chosen[name] = ImageChoice(image or name, pinned, programs, everywhere=part in _IN_RUNS)
    return chosen


@dataclass(frozen=True)
class Access:
    """Each is None where the install's own stands: a port-forward to its API server, no login, its own namespace."""

    endpoint: str | None
    token: str | None
    namespace: str | None
    #: The CA of the endpoint's certificate, as PEM.
    ca: str | None = None

    @classmethod
    def of(cls, source: Source) -> "Access":
        """Raises InputError. The token comes from a file, since reports repeat every option."""
        endpoint, file = source.extra.get("endpoint"), source.extra.get("token-file")
        if endpoint and (urlsplit(endpoint).scheme not in ("http", "https") or "@" in endpoint):
            raise InputError(f"{source.option} kfp.endpoint: expected http(s)://HOST/PATH, with no login in it")
        token = read_text(Path(file).expanduser()).strip().removeprefix("Bearer ") if file else None
        if file and not (token and token.isascii() and len(token.split()) == 1):
            raise InputError(f"{file}: expected one token, such as `{TOKEN_COMMAND}` prints")
        return cls(endpoint, token, source.extra.get("run-namespace"), _ca(source))


def _ca(source: Source) -> str | None:
    if not (given := source.extra.get("ca-file")):
        return None
    if ca := read_text(Path(given).expanduser()):
        with suppress(OSError, ValueError):
            trusting(ca)
            return ca
    raise InputError(f"{given}: expected a CA's certificates, as PEM")
