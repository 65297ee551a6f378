"""kwok's nodes. They cost nothing, so each scenario gets new ones."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from abeyance.backends.base import SCENARIO_LABEL, NodeClaim
from abeyance.backends.topology import Node
from abeyance.history import Obj, dig, is_true
from abeyance.kube import ApiError, Kube, Ref, Unreachable
from abeyance.waiting import poll, side_by_side

_PLAIN = {"cpu": "32", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "110"}


@contextmanager
def fresh_nodes(kube: Kube, tag: str, groups: Sequence[Node]) -> Iterator[NodeClaim]:
    selector = {SCENARIO_LABEL: tag}
    names = {group.name: [f"{tag}-{group.name}-{index + 1}" for index in range(group.count)] for group in groups}
    nodes = [_node(name, group, selector) for group in groups for name in names[group.name]]
    try:
        side_by_side(kube.create, nodes)
        waiting = list(map(Ref.of, nodes))

        def all_usable() -> bool:
            while waiting and _usable(kube.get(waiting[-1])):
                waiting.pop()
            return not waiting

        poll("kwok's nodes to be ready", all_usable)
        yield NodeClaim(selector, names)
    finally:
        with suppress(ApiError, Unreachable):  # They go with a cluster that has gone.
            side_by_side(kube.delete, map(Ref.of, nodes))


def _node(name: str, group: Node, selector: dict[str, str]) -> Obj:
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **group.labels, **selector}
    resources = _PLAIN | group.resources
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": group.taint_objects()},
        "status": {"capacity": resources, "allocatable": resources},
    }


def _usable(node: Obj) -> bool:
    taints = [each["key"] for each in dig(node, "spec", "taints", default=())]
    return is_true(node, "Ready") and "node.kubernetes.io/not-ready" not in taints
