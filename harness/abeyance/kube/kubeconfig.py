"""Reading one context of a kubeconfig, and making a kubeconfig of one."""

import base64
import copy
from pathlib import Path

from abeyance.errors import InputError, unknown
from abeyance.files import parse_yaml, read_text
from abeyance.history import Obj, dig

_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


def context_names(file: Path) -> list[str]:
    return list(_section(_read(file), "context", file))


def read_context(file: Path, name: str | None = None) -> Obj:
    """A kubeconfig of just this context (by default the current one) that works from any folder."""
    config = _read(file)
    name = name or config.get("current-context", "")

    def entry(section: str, key: str) -> Obj:
        entries = _section(config, section, file)
        if key not in entries:
            raise InputError(f"{file}: {unknown(section, key, entries)}")
        return copy.deepcopy(entries[key])

    context = entry("context", name)
    cluster = entry("cluster", context.get("cluster", ""))
    user = entry("user", context["user"]) if context.get("user") else {}
    if not cluster.get("server"):
        raise InputError(f"{file}: the cluster of context {name!r} has no server")
    folder = file.absolute().parent
    for holder in (cluster, user):
        holder |= {key: str(folder / holder[key]) for key in _PATHS if holder.get(key)}
    if "/" in dig(user, "exec", "command", default=""):
        user["exec"]["command"] = str(folder / user["exec"]["command"])
    return _single(name, cluster, user, context)


def cluster_of(file: Path) -> Obj:
    """The cluster of the current context."""
    return dict(read_context(file)["clusters"][0]["cluster"])


def kubeconfig(name: str, server: str, ca_pem: str, token: str) -> Obj:
    """A self-contained kubeconfig with one context, `name`."""
    cluster = {"server": server, "certificate-authority-data": base64.b64encode(ca_pem.encode()).decode()}
    return _single(name, cluster, {"token": token}, {})


def _single(name: str, cluster: Obj, user: Obj, context: Obj) -> Obj:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": context | {"cluster": name, "user": name}}],
        "current-context": name,
    }


def authority(cluster: Obj) -> str:
    """The certificates that a kubeconfig's cluster trusts."""
    if file := cluster.get("certificate-authority"):
        return read_text(Path(file))
    return base64.b64decode(cluster.get("certificate-authority-data", "")).decode()


def _read(file: Path) -> Obj:
    documents = parse_yaml(read_text(file), file)
    if len(documents) != 1 or not dig(documents[0], "contexts"):
        raise InputError(f"{file}: not a kubeconfig: it has no contexts")
    return dict(documents[0])


def _section(config: Obj, name: str, file: Path) -> dict[str, Obj]:
    try:
        return {str(each["name"]): dict(each[name] or {}) for each in config.get(f"{name}s") or ()}
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{file}: not a kubeconfig: each of its {name}s needs a name and a {name}") from None
