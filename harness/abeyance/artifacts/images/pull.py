"""Asking a registry, through crane: it finds the login, retries a busy registry and verifies every digest."""

import json
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from abeyance import timeouts
from abeyance.artifacts.artifacts import Artifacts
from abeyance.artifacts.images import oci
from abeyance.artifacts.images.archive import Image, read_image
from abeyance.artifacts.images.layout import scratch_beside, write_image
from abeyance.artifacts.images.reference import endpoint, parse_reference
from abeyance.errors import SetupError

_ATTEMPTS = 3
#: crane gives up on a download that is cut. Run again, it keeps the layers that are whole.
_CUT = "unexpected EOF|connection reset|stream error|GOAWAY|nothing arrived"
_REFUSED = "UNAUTHORIZED|DENIED|40[13] (Unauthorized|Forbidden)|error getting credentials"
#: By what crane says. The first that matches applies.
_REMEDIES = {
    _REFUSED: "check the name, then run `docker login {host}`",
    "_UNKNOWN|404 Not Found": "check the name and the tag, and that {host} has the image",
    "TOOMANYREQUESTS|429 Too Many": "wait, run `docker login {host}`, or use a mirror",
    "no child with platform": "use an image for this platform",
    "x509": "name the CA of {host} in SSL_CERT_FILE",
    "parsing config file": "mend that file, or remove it and run `docker login {host}`",
    "HTTP response to HTTPS|first record does not look like": "if {host} is plain HTTP, use the mirror http://{host}",
    "refused|no such host": "check the address and the network, use a mirror, or supply the image as an archive",
    "": "try again later, or supply the image as an archive",
}


def pull(name: str, archive: Path, artifacts: Artifacts, *, architecture: str | None = None) -> Image:
    """Write the image `name` for Linux on `architecture`, by default this machine's.

    With a mirror in the settings only the mirror is asked, and the image keeps its name. Raises InputError for a
    malformed name or mirror, and SetupError for the rest, leaving `archive` as it was.
    """
    reference, platform = parse_reference(name), f"linux/{architecture or oci.host_architecture()}"
    with scratch_beside(archive) as scratch, ExitStack() as files:
        _ask(artifacts, name, scratch, "pull", f"{scratch}/layout", "--format=oci", f"--platform={platform}")

        def blob(descriptor: oci.Json) -> Path:
            return scratch / "layout" / oci.blob_path(descriptor["digest"])

        try:
            manifest = blob(json.loads((scratch / "layout/index.json").read_bytes())["manifests"][0]).read_bytes()
            parts = json.loads(manifest)
            config = blob(parts["config"]).read_bytes()
            found = oci.platform_of(json.loads(config))
        except (ValueError, LookupError, AttributeError):
            raise SetupError(f"cannot pull {reference}: it is not a container image; check the name") from None
        # crane chooses among several platforms, but takes a lone image whatever it is for.
        if found != platform:
            raise SetupError(f"cannot pull {reference}: it is built for {found}; use an image for {platform}")
        layers = [files.enter_context(blob(each).open("rb")) for each in parts["layers"]]
        write_image(archive, reference, config, layers, manifest)
    return read_image(archive, architecture=architecture)


def resolve(name: str, artifacts: Artifacts) -> str:
    """The digest that `name` has now in its registry or the mirror, with no layer fetched. Raises as `pull` does."""
    with tempfile.TemporaryDirectory() as scratch:
        return _ask(artifacts, name, Path(scratch), "digest").strip()


def _ask(artifacts: Artifacts, name: str, scratch: Path, verb: str, *options: str) -> str:
    reference = parse_reference(name)
    place = endpoint(reference, artifacts.settings.mirror)
    version = f"@{reference.digest}" if reference.digest else f":{reference.tag}"
    # crane takes a host with neither a dot nor a port for a user of Docker Hub.
    port = "" if re.search("[.:]", place.host) else ":80" if place.scheme == "http" else ":443"
    crane = str(artifacts.conda("crane") / "crane")
    command = [crane, verb, f"{place.host}{port}/{place.repository}{version}", *options]
    env = dict(os.environ)
    if place.scheme == "http":
        command.append("--insecure")
    elif place.host[0].isdigit():
        env["HTTP_PROXY"] = "127.0.0.1:0"  # Leads nowhere: at a private address crane would fall back to plain HTTP.
    for _ in range(_ATTEMPTS):
        answer, error = _run(command, scratch, env)
        if not error:
            return answer
        if re.search(_REFUSED, error) and env.get("DOCKER_CONFIG") != str(scratch):
            (scratch / "config.json").symlink_to(_podman_logins())
            env["DOCKER_CONFIG"] = str(scratch)
        elif not re.search(_CUT, error):
            break
    remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, error))
    raise SetupError(f"cannot pull {reference}: {error}; {remedy.format(host=place.host)}")


def _podman_logins() -> Path:
    """What to try when Docker's fail, or else none: a broken store of logins must not keep anyone from public images.

    crane reads Podman's file only where Docker has none.
    """
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    usual = f"{runtime}/containers/auth.json" if runtime else f"/run/containers/{os.getuid()}/auth.json"
    files = Path(os.environ.get("REGISTRY_AUTH_FILE") or usual), Path.home() / ".config/containers/auth.json"
    return next((each.absolute() for each in files if os.access(each, os.R_OK)), Path(os.devnull))


def _run(command: list[str], scratch: Path, env: dict[str, str]) -> tuple[str, str]:
    """Its output, and its error if it failed. It would wait for ever on a registry that has fallen silent."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, stdout=pipe, stderr=pipe, errors="replace") as crane:
        try:
            before, arrived = -1, 0
            while arrived != before:
                with suppress(subprocess.TimeoutExpired):
                    answer, log = crane.communicate(timeout=timeouts.STALL)
                    error = " ".join(log.split("Error: ", 1)[-1].split())[:500]
                    return answer, (error or f"crane ended with {crane.returncode}") if crane.returncode else ""
                with suppress(FileNotFoundError):  # A layer was completed, and renamed.
                    before, arrived = arrived, sum(each.stat().st_size for each in scratch.glob("layout/blobs/*/*"))
            return "", f"nothing arrived for {timeouts.STALL:g} s"
        finally:
            crane.kill()
