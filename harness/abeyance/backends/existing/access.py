"""Which context is which cluster, and whether it lets us in."""

import json
import tempfile
from pathlib import Path

from abeyance import timeouts
from abeyance.errors import InputError, NotRun, SetupError
from abeyance.files import parse_yaml
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Throttled, Unreachable
from abeyance.kube.kubeconfig import context_names, read_context
from abeyance.paths import CLUSTERS
from abeyance.settings import MAIN, Settings
from abeyance.waiting import side_by_side

_ROLE = CLUSTERS / "existing" / "role.yaml"
_NAMED_RULES = 5
#: Without these, or the right to watch the others, those kinds are only not recorded.
_OPTIONAL = ("priorityclasses", "runtimeclasses", "statefulsets", "events")
_OPTIONAL_WATCHES = ("nodes", "deployments")


def check(settings: Settings) -> None:
    """Raises InputError."""
    file = _file(settings)
    for context in settings.context.values():
        read_context(file, context)
    names = context_names(file)
    if not settings.context and len(names) > 1:
        raise InputError(f"{file} has several contexts; name one with --context: {', '.join(names)}")


def choose(settings: Settings, cluster: str) -> Obj:
    """The kubeconfig of one cluster. Never the current context: only one that is named, or the file's only one."""
    file = _file(settings)
    names = context_names(file)
    context = settings.context.get(cluster) or (names[0] if cluster == MAIN and len(names) == 1 else None)
    if not context:
        raise NotRun(f"it needs a cluster as {cluster}: give --context {cluster}=CONTEXT")
    return read_context(file, context)


def connect(config: Obj) -> Kube:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(config, file)
        file.flush()
        try:
            return Kube(Path(file.name))
        except InputError as error:
            raise InputError(str(error).replace(file.name, f"context {config['current-context']}")) from None


def require_entry(kube: Kube, context: str) -> None:
    """Raises SetupError unless the server answers, and grants all that every run needs."""

    def lacking(rule: tuple[str, str, str]) -> str | None:
        verb, group, resource = rule
        return None if kube.may(*rule) else f"{verb} {resource}.{group}".rstrip(".")

    rules = [
        (verb, group, resource)
        for rule in parse_yaml(_ROLE.read_text(), _ROLE)[0]["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        if resource not in _OPTIONAL and not (verb == "watch" and resource in _OPTIONAL_WATCHES)
    ]
    cluster = f"the cluster of context {context}"
    try:
        kube.request("GET", "/api", timeout=timeouts.STOP)
        denied = list(filter(None, side_by_side(lacking, rules)))
    except Throttled as error:
        raise SetupError(f"{cluster} is too busy", remedy="try again later", details=[error]) from None
    except Unreachable as error:
        remedy = "check --context, and that the cluster is up"
        raise SetupError(f"context {context} does not lead to a cluster", remedy=remedy, details=[error]) from None
    except ApiError as error:
        if error.code >= 500:
            raise SetupError(f"{cluster} is failing", remedy="try again later", details=[error]) from None
        remedy = "log in again, or check --context"
        raise SetupError(f"{cluster} does not let us in", remedy=remedy, details=[error]) from None
    if denied:
        listed = ", ".join(denied[:_NAMED_RULES]) + (" and more" if denied[_NAMED_RULES:] else "")
        raise SetupError(f"the user of context {context} may not {listed}", remedy=f"bind the ClusterRole in {_ROLE}")


def _file(settings: Settings) -> Path:
    if not settings.kubeconfig:
        raise InputError("--backend existing needs --kubeconfig FILE; it never uses your current context unasked")
    return settings.kubeconfig.expanduser()
