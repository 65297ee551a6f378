"""Why jobs are not running on someone's cluster. It only lists and gets."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from abeyance import registry
from abeyance.environments.component import Component
from abeyance.environments.system import Inspection
from abeyance.errors import NotRun
from abeyance.history import Obj, dig
from abeyance.judge.job_kind import job_kinds
from abeyance.kube import ApiError, Kube, Ref
from abeyance.systems.kueue.incident.account import API, KINDS, account
from abeyance.systems.kueue.install import found
from abeyance.systems.kueue.saved import Item, Saved
from abeyance.systems.kueue.saved.objects import MANAGER
from abeyance.systems.kueue.saved.shapes import GROUP
from abeyance.systems.kueue.saved.versions import VERSIONS
from abeyance.systems.kueue.saved.words import plural

_PAGE = 500
#: Its ConfigMap, where Kueue runs outside the cluster.
_SHIPPED = "kueue-manager-config"


def examine(kube: Kube) -> Inspection:
    """Raises Unreachable."""
    if not kube.serves(GROUP):
        return Inspection(3, [f"lacks: Kueue; the cluster does not serve {GROUP}"])
    served = {each["version"] for each in kube.request("GET", f"/apis/{GROUP}")["versions"]}
    if not (version := next((each for each in VERSIONS if each in served), None)):
        return Inspection(3, [f"lacks: a Kueue that serves {' or '.join(VERSIONS)}"])
    objects: list[Obj] = []
    listed = []
    refused: dict[str, list[str]] = defaultdict(list)
    for kind, api in (KINDS | _other_jobs()).items():
        try:
            objects += list(_all(kube, Ref(f"{GROUP}/{version}" if api == API else api, kind)))
        except ApiError as error:
            if error.code != 404:
                refused[_cause(error)].append(plural(kind))
                continue
        listed.append(kind)
    try:
        objects += _manager(kube)
    except ApiError as error:
        refused[_cause(error)].append("Kueue's Deployment and ConfigMap")
    saved = Saved((Item(each, lambda *_: "") for each in objects), listed=listed)
    return account(saved, refused=tuple(f"{', '.join(kinds)}: {cause}" for cause, kinds in refused.items()))


def _other_jobs() -> dict[str, str]:
    """The API version of each job kind that an operator brings. The pods speak for one that is never suspended."""
    watched = (each for component in registry.of(Component).values() for each in component.watches)
    suspendable = {name for name, kind in job_kinds().items() if kind.suspend_path}
    return {each.kind: each.api_version for each in watched if each.kind in suspendable}


def _all(kube: Kube, ref: Ref) -> Iterator[Obj]:
    """In pages, as kubectl does, to spare a large cluster's API server."""
    query: Obj = {"limit": _PAGE}
    while query.get("continue") != "":
        page = kube.request("GET", kube.path(ref), query=query)
        yield from ({"apiVersion": ref.api_version, "kind": ref.kind, **each} for each in page["items"] or ())
        query["continue"] = dig(page, "metadata", "continue", default="")


def _manager(kube: Kube) -> Iterator[Obj]:
    """Kueue's Deployment, in whichever namespace, and the Configuration that it mounts."""
    for deployment in _all(kube, Ref("apps/v1", "Deployment")):
        if deployment["metadata"]["name"].endswith(MANAGER):
            yield deployment
            with suppress(NotRun):
                yield found.read(kube, deployment, deployment["spec"]["template"]["spec"]["containers"][0])
            return
    yield from kube.list(Ref("v1", "ConfigMap"), fields=f"metadata.name={_SHIPPED}")[0]


def _cause(error: ApiError) -> str:
    return "this account may not list them in all namespaces" if error.code == 403 else error.message
