"""Which of someone else's nodes a scenario may use."""

from collections.abc import Sequence

from abeyance.backends.in_cluster.nodes import additions_to
from abeyance.backends.topology import Node
from abeyance.history import Obj, dig, is_true


def is_plain(groups: Sequence[Node]) -> bool:
    """Whether any node will do as it is."""
    return len(groups) == 1 and groups[0] == Node(name=groups[0].name)


def usable(nodes: list[Obj], backend: str) -> list[str]:
    """Those that take any pod, and that no other run has leased."""

    def takes_pods(node: Obj) -> bool:
        added = additions_to(node)
        ours = {each["key"] for each in added.get("taints", ())}
        taints = [each for each in dig(node, "spec", "taints", default=()) if each["key"] not in ours]
        open_ = all(each["effect"] == "PreferNoSchedule" for each in taints) and not dig(node, "spec", "unschedulable")
        return open_ and is_true(node, "Ready") and added.get("owner", backend) == backend

    return [node["metadata"]["name"] for node in nodes if takes_pods(node)]


def real_devices(nodes: list[Obj]) -> set[str]:
    """The extended resources that are not fakes of ours."""
    return {
        name
        for node in nodes
        for name, amount in node["status"]["capacity"].items()
        if "/" in name and amount != "0" and name not in additions_to(node).get("resources", ())
    }
