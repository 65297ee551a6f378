"""The logins that `docker login` saved."""

import base64
import json
import os
import subprocess
from pathlib import Path

from abeyance import timeouts
from abeyance.errors import SetupError
from abeyance.files import read_text

_HUB_HOSTS = {"docker.io", "index.docker.io", "registry-1.docker.io"}
_HUB_KEY = "https://index.docker.io/v1/"


def saved_login(host: str) -> str | None:
    """`USER:PASSWORD` for `host`, from Docker's config.json or the credential program that it names."""
    path = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json"
    if not path.is_file():
        return None
    key = _key(host)
    try:
        config = json.loads(read_text(path))
        stores = {_key(name): store for name, store in (config.get("credHelpers") or {}).items()}
        store = stores.get(key) or config.get("credsStore")
        if store and (login := _ask(store, key)):
            return login
        entry = {_key(name): entry for name, entry in (config.get("auths") or {}).items()}.get(key, {})
        if entry.get("auth"):
            return base64.b64decode(entry["auth"]).decode()
        return f"{entry['username']}:{entry['password']}" if "username" in entry else None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SetupError(f"{path} is malformed; mend it, or remove it and run `docker login {host}`") from None


def _key(address: str) -> str:
    host = address.split("://")[-1].split("/")[0]
    return _HUB_KEY if host in _HUB_HOSTS else host


def _ask(store: str, key: str) -> str | None:
    """A store that is absent or has no answer must not keep anyone from public images."""
    command = [f"docker-credential-{store}", "get"]
    try:
        answer = json.loads(
            subprocess.run(command, input=key.encode(), capture_output=True, timeout=timeouts.REQUEST).stdout
        )
        return f"{answer['Username']}:{answer['Secret']}" if answer["Secret"] else None
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError):
        return None
