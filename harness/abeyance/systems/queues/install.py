"""Putting the user's objects on the throwaway cluster, under their own names. What is there already is left."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from abeyance.backends.local.nodes import PLAIN, usable
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Kube, Ref
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of
from abeyance.systems.kueue.invariants.model.placements import HOSTNAME
from abeyance.systems.kueue.saved import Finding, Item, Saved
from abeyance.systems.kueue.saved.objects import Field
from abeyance.waiting import poll, side_by_side

#: The controller that every AdmissionCheck gets in place of its own, which needs an autoscaler or other clusters.
STAND_IN = "abeyance.dev/stand-in"

#: Each comes after those that it names.
_CREATED = ("Topology", "ResourceFlavor", "WorkloadPriorityClass", "AdmissionCheck", "Cohort", "ClusterQueue")
#: Only validated. Kueue would connect to the cluster that a MultiKueueCluster leads to.
_VALIDATED = ("ProvisioningRequestConfig", "MultiKueueConfig", "MultiKueueCluster")
#: These say how a node happened to be when it was saved.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedByClusterAutoscaler")
_FIELD = re.compile(r"\b(?:spec|metadata)(?:\.\w+|\[\d+\])+")


def install_queues(kube: Kube, saved: Saved) -> list[Finding]:
    """Returns a finding for each object that was refused."""
    refused = _namespaces(kube, saved)
    for kind in (*_CREATED, "LocalQueue"):
        create = _check if kind == "AdmissionCheck" else _create
        refused += _each(kube, _absent(kube, Ref(API, kind), saved.all(kind)), create)
    return refused + _each(kube, [each for kind in _VALIDATED for each in saved.all(kind)], _validate)


def install_nodes(kube: Kube, saved: Saved) -> list[Finding]:
    """As `install_queues`, and returns once the nodes are ready."""
    nodes = Ref("v1", "Node")
    refused = _each(kube, _absent(kube, nodes, saved.all("Node")), lambda kube, item: kube.create(_node(item)))
    waiting = [each["metadata"]["name"] for each in kube.list(nodes)[0] if not usable(each)]

    def all_usable() -> bool:
        while waiting and usable(kube.get(Ref("v1", "Node", waiting[-1]))):
            waiting.pop()
        return not waiting

    poll("the copies of your nodes to be ready", all_usable)
    return refused


def _absent(kube: Kube, kind: Ref, items: list[Item]) -> list[Item]:
    there = {(ref.namespace, ref.name) for ref in map(Ref.of, kube.list(kind)[0] if items else ())}
    return [each for each in items if (each.namespace, each.name) not in there]


def _each(kube: Kube, items: Iterable[Item], write: Callable[[Kube, Item], object]) -> list[Finding]:
    def attempt(item: Item) -> Finding | None:
        try:
            write(kube, item)
        except ApiError as error:
            # Not found is its version of the API, or a namespace whose name is not valid.
            if not (error.refusal or error.code == 404):
                raise
            cause = f"{item.subject} is refused: {error.message}"
            return Finding("refused", item, field_in(error.message), cause, "a cluster with this Kueue refuses it too")
        return None

    return list(filter(None, side_by_side(attempt, items)))


def field_in(message: str) -> Field:
    """The first field that a refusal names."""
    named = _FIELD.search(message)
    return tuple(int(each) if each.isdecimal() else each for each in re.findall(r"\w+", named[0] if named else ""))


def _create(kube: Kube, item: Item) -> None:
    kube.create(item.manifest())


def _validate(kube: Kube, item: Item) -> None:
    kube.create(item.manifest(), dry_run=True)


def _check(kube: Kube, item: Item) -> None:
    _validate(kube, item)
    manifest = item.manifest()
    check = kube.create(manifest | {"spec": dig(manifest, "spec", default={}) | {"controllerName": STAND_IN}})
    now = check["metadata"]["creationTimestamp"]
    active = {"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": now}
    kube.patch(Ref.of(check), {"status": {"conditions": [active]}}, status=True)


def _namespaces(kube: Kube, saved: Saved) -> list[Finding]:
    """Those of the LocalQueues. One that was not saved gets the labels that its ClusterQueues ask for."""
    labels: dict[str, dict[str, str]] = {}
    for local in saved.all("LocalQueue"):
        if namespace := saved.get("Namespace", local.namespace):
            labels[local.namespace] = dict(labels_of(namespace.object))
        else:
            queue = saved.get("ClusterQueue", dig(local.object, "spec", "clusterQueue", default=""))
            rules = rules_of(dig(queue and queue.object, "spec", "namespaceSelector", default={}))
            wanted = {e["key"]: dig(e, "values", 0, default="") for e in rules if e["operator"] in ("In", "Exists")}
            labels[local.namespace] = wanted | labels.get(local.namespace, {})

    def apply(name: str) -> None:
        kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels[name]}})

    def imply(name: str) -> None:
        with suppress(ApiError):  # Then its LocalQueue is refused, which says more.
            apply(name)

    side_by_side(imply, [name for name in labels if not saved.get("Namespace", name)])
    return _each(kube, [each for each in saved.all("Namespace") if each.name in labels], lambda _, it: apply(it.name))


def _node(item: Item) -> Obj:
    """Its labels, taints and resources, on a node that is ready, empty and not cordoned."""
    status = dig(item.object, "status", default={})
    resources = {"pods": PLAIN["pods"]} | (status.get("allocatable") or status.get("capacity") or PLAIN)
    taints = dig(item.object, "spec", "taints", default=())
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": item.name, "labels": {HOSTNAME: item.name[:63].rstrip("-."), **labels_of(item.object)}},
        "spec": {"taints": [each for each in taints if not each["key"].startswith(_PASSING_TAINTS)]},
        "status": {"capacity": resources, "allocatable": resources},
    }
