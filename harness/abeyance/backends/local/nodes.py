"""kwok's nodes. They cost nothing, so each scenario gets new ones."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from abeyance.backends.base import SCENARIO_LABEL, NodeClaim
from abeyance.backends.topology import ClusterPlan, Node
from abeyance.errors import SetupError
from abeyance.history import Obj, dig, is_true
from abeyance.kube import ApiError, Kube, Ref, Unreachable
from abeyance.waiting import poll, side_by_side

PLAIN = {"cpu": "32", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "110"}


@contextmanager
def fresh_nodes(kube: Kube, tag: str, groups: Sequence[Node]) -> Iterator[NodeClaim]:
    claim = NodeClaim({SCENARIO_LABEL: tag}, {group.name: group.names(tag) for group in groups})
    try:
        _add(kube, groups, claim)
        yield claim
    finally:
        with suppress(ApiError, Unreachable):  # They go with a cluster that has gone.
            side_by_side(kube.delete, [Ref("v1", "Node", name) for names in claim.names.values() for name in names])


def standing_nodes(kube: Kube, plan: ClusterPlan) -> None:
    """Nodes that belong to no scenario."""
    _add(kube, plan.nodes, NodeClaim({}, plan.standing()))


def described(plan: ClusterPlan) -> list[Obj]:
    """The standing nodes, as objects."""
    names = plan.standing()
    return [_node(name, group, {}) for group in plan.nodes for name in names[group.name]]


def _add(kube: Kube, groups: Sequence[Node], claim: NodeClaim) -> None:
    """Each comes with what kwok and the controller manager would add, since all watchers pay for each write."""
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady"}
    status = {"conditions": [ready | {"lastHeartbeatTime": now, "lastTransitionTime": now}]}

    def create(node: Obj) -> Ref:
        metadata = node["metadata"] | {"annotations": {"node.alpha.kubernetes.io/ttl": "0"}}
        metadata["labels"] = metadata["labels"] | {"beta.kubernetes.io/os": metadata["labels"]["kubernetes.io/os"]}
        try:
            kube.create(node | {"metadata": metadata, "status": node["status"] | status})
        except ApiError as error:
            if error.code != 409:  # A kept cluster has its standing nodes already.
                raise SetupError(f"could not make {Ref.of(node)}: {error.message}") from None
        return Ref.of(node)

    nodes = [_node(name, group, claim.selector) for group in groups for name in claim.names[group.name]]
    waiting = side_by_side(create, nodes)

    def all_usable() -> bool:
        while waiting and usable(kube.get(waiting[-1])):
            waiting.pop()
        return not waiting

    poll("kwok's nodes to be ready", all_usable)


def _node(name: str, group: Node, selector: dict[str, str]) -> Obj:
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **group.labels, **selector}
    resources = PLAIN | group.resources
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": group.taint_objects()},
        "status": {"capacity": resources, "allocatable": resources},
    }


def usable(node: Obj) -> bool:
    taints = [each["key"] for each in dig(node, "spec", "taints", default=())]
    return is_true(node, "Ready") and "node.kubernetes.io/not-ready" not in taints
