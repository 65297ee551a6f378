"""Removing what a backend or a scenario put on a cluster, and nothing else."""

from collections.abc import Collection
from contextlib import suppress

from abeyance.backends.base import SCENARIO_LABEL
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref, delete_all
from abeyance.kube.apply import CALLERS
from abeyance.waiting import side_by_side

#: On each object of a component that we installed, with the backend's id as its value.
INSTALLED_LABEL = "abeyance.dev/installed-by"
#: Begins the name of each hold's policy, and of the label that switches it on in a namespace.
HOLD_PREFIX = "abeyance-hold-"
#: Markers and the policies of holds, which runs on one cluster share.
_SHARED = "app.kubernetes.io/managed-by=abeyance"
#: A leased node has a scenario's label, and is not ours to delete.
_NEVER = {"Node", "Event", "ComponentStatus"}


def sweep(kube: Kube, backend: str, tags: Collection[str]) -> None:
    """Scenarios' objects go first, while the operators that must finalize them still run. Raises SetupError."""
    served = kinds(kube)
    labelled = _labelled(kube, served, SCENARIO_LABEL)
    own = [each for each in labelled if each["metadata"]["labels"][SCENARIO_LABEL] in tags]
    installed = _labelled(kube, served, f"{INSTALLED_LABEL}={backend}")
    another_run = len(own) < len(labelled) and not installed
    shared = [] if another_run else _labelled(kube, served, _SHARED)
    _remove(kube, own + [each for each in shared if each["metadata"]["name"].startswith("abeyance-")])
    _remove(kube, [each for each in installed if each["kind"] == "CustomResourceDefinition"])
    # While these name an operator that has gone, they block other writes and the deletion of any namespace.
    _remove(kube, [each for each in installed if each["kind"] in CALLERS])
    _remove(kube, installed)


def clear(kube: Kube, tag: str, *, nodes: bool) -> None:
    """Lift one scenario's holds, and ask for its objects to go; with `nodes`, for those too."""
    own = _labelled(kube, kinds(kube) + [Ref("v1", "Node")] * nodes, f"{SCENARIO_LABEL}={tag}")
    for namespace in (each for each in own if each["kind"] == "Namespace"):
        holds = [key for key in namespace["metadata"]["labels"] if key.startswith(f"abeyance.dev/{HOLD_PREFIX}")]
        kube.patch(Ref.of(namespace), {"metadata": {"labels": dict.fromkeys(holds)}})
    side_by_side(kube.delete, map(Ref.of, own))


def kinds(kube: Kube) -> list[Ref]:
    """Each kind that we could have made."""

    def kinds_of(api: str) -> list[Ref]:
        with suppress(ApiError):  # Someone's aggregated server is down.
            resources = kube.request("GET", f"/apis/{api}" if "/" in api else f"/api/{api}")["resources"]
            usable = [each for each in resources if {"list", "delete"} <= set(each["verbs"] or ())]
            return [Ref(api, each["kind"]) for each in usable if "/" not in each["name"] and each["kind"] not in _NEVER]
        return []

    apis = ["v1", *(group["preferredVersion"]["groupVersion"] for group in kube.request("GET", "/apis")["groups"])]
    return [ref for refs in side_by_side(kinds_of, apis) for ref in refs]


def _labelled(kube: Kube, kinds: list[Ref], selector: str) -> list[Obj]:
    def of_kind(ref: Ref) -> list[Obj]:
        with suppress(ApiError):  # What we may not list, we could not record either.
            return kube.list(ref, selector=selector)[0]
        return []

    return [obj for objects in side_by_side(of_kind, kinds) for obj in objects]


def _remove(kube: Kube, objects: list[Obj]) -> None:
    delete_all(kube, list(map(Ref.of, objects)))
