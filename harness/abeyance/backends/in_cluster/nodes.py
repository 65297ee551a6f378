"""Leasing real nodes: each is given the labels, taints and resources that a scenario asks for, and restored after.

Only additions are made, and they are listed on the node itself, so anyone can remove them after a run was killed.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from abeyance.backends.base import SCENARIO_LABEL, NodeClaim
from abeyance.backends.topology import Node
from abeyance.errors import NotRun
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Kube, Ref, Unreachable
from abeyance.locks import Progress, attempts, locked, try_lock
from abeyance.waiting import poll, repeating, side_by_side

NODES = Ref("v1", "Node")
#: Lists the additions. Nodes that a killed run left behind bear this name, so it stays.
_ADDITIONS = "abeyance.dev/dress"
_LOOK_FOR_RESTARTS_EVERY = 1.0


@dataclass(frozen=True)
class NodePool:
    kube: Kube
    #: For the locks.
    folder: Path
    #: Tells this backend's additions from those of another.
    owner: str
    progress: Progress = print

    @contextmanager
    def claim(self, candidates: Sequence[str], tag: str, groups: Sequence[Node]) -> Iterator[NodeClaim]:
        """The first free nodes among `candidates`. No node is shared: pods would compete for its real CPU."""
        wanted = [group for group in groups for _ in range(group.count)]
        if len(wanted) > len(candidates):
            raise NotRun(f"it needs {len(wanted)} nodes, and the cluster has {len(candidates)} to lease")
        if native := [name for group in groups for name in group.resources if "/" not in name]:
            raise NotRun(f"it sets a node's {native[0]}, which a real kubelet measures for itself")
        selector = {SCENARIO_LABEL: tag}
        with ExitStack() as held:
            leased = dict(zip(self._lease(candidates, len(wanted), held), wanted, strict=True))
            held.callback(self._restore_quietly, list(leased))
            side_by_side(lambda name: self._set_up(name, leased[name], selector), leased)
            held.enter_context(repeating("restore nodes", _LOOK_FOR_RESTARTS_EVERY, lambda: self._put_back(leased)))
            yield NodeClaim(selector, {each.name: [name for name in leased if leased[name] is each] for each in groups})

    def add_nodes(self, name: str, group: Node) -> None:
        """Set a node up until its next lease, once no scenario has it."""
        extended = {key: value for key, value in group.resources.items() if "/" in key}
        with locked(self._lock(name), f"node {name}", progress=self.progress):
            self._set_up(name, group.model_copy(update={"resources": extended}), {})

    def _set_up(self, name: str, group: Node, selector: dict[str, str]) -> None:
        node = self.restore(name)
        own = {**node["metadata"].get("labels", {}), **node["status"]["capacity"]}
        own |= {each["key"]: "tainted" for each in dig(node, "spec", "taints", default=())}
        labels = {key: value for key, value in (group.labels | selector).items() if own.get(key) != value}
        taints = group.taint_objects()
        for key in [*labels, *group.resources, *(each["key"] for each in taints)]:
            if own.get(key, "0") != "0":
                raise NotRun(f"it sets {key}, and node {name} has its own")
        added = {"owner": self.owner, "labels": list(labels), "resources": list(group.resources), "taints": taints}
        self._patch(name, {"labels": labels, "annotations": {_ADDITIONS: json.dumps(added)}}, add=taints)
        self._set_resources(name, group.resources)

    def restore(self, name: str) -> Obj:
        """Returns the node as it is then."""
        node = self.kube.get(Ref("v1", "Node", name))
        if not (added := additions_to(node)):
            return node
        self._set_resources(name, dict.fromkeys(added["resources"]))
        metadata = {"labels": dict.fromkeys(added["labels"]), "annotations": {_ADDITIONS: None}}
        self._patch(name, metadata, remove=added["taints"])
        return self.kube.get(Ref.of(node))

    def _lease(self, candidates: Sequence[str], count: int, held: ExitStack) -> list[str]:
        """Only the process at the turnstile gathers nodes, so two never wait for each other's, and none is starved."""
        taken: list[str] = []
        with locked(self.folder / "turnstile.lock", "a turn at the nodes", progress=self.progress):
            for _ in attempts("free nodes", *map(self._lock, candidates), progress=self.progress):
                for name in candidates:
                    if len(taken) < count and name not in taken and try_lock(self._lock(name), held):
                        taken.append(name)
                if len(taken) == count:
                    break
        return taken

    def _lock(self, name: str) -> Path:
        return self.folder / f"node-{name}.lock"

    def _restore_quietly(self, names: list[str]) -> None:
        with suppress(ApiError, Unreachable):  # The next lease, or the backend's removal, restores what is left.
            side_by_side(self.restore, names)

    def _patch(self, name: str, metadata: Obj, *, add: Sequence[Obj] = (), remove: Sequence[Obj] = ()) -> None:
        ref = Ref("v1", "Node", name)
        if not (add or remove):
            self.kube.patch(ref, {"metadata": metadata})
            return
        keys = {each["key"] for each in (*add, *remove)}

        def written() -> bool:
            """Taints are written as a whole list, so the write must not cross another's."""
            node = self.kube.get(ref)
            taints = [each for each in dig(node, "spec", "taints", default=()) if each["key"] not in keys]
            version = {"resourceVersion": node["metadata"]["resourceVersion"]}
            self.kube.patch(ref, {"metadata": metadata | version, "spec": {"taints": [*taints, *add] or None}})
            return True

        poll(f"node {name} to take its taints", written)

    def _set_resources(self, name: str, resources: Obj) -> None:
        """The kubelet would copy capacity to allocatable only at its next report."""
        if resources:
            status = {"capacity": resources, "allocatable": resources}
            self.kube.patch(Ref("v1", "Node", name), {"status": status}, status=True)

    def _put_back(self, leased: dict[str, Node]) -> None:
        """A kubelet that restarts sets extended resources to zero, to await their device plugins."""
        for name, wanted in ((name, each.resources) for name, each in leased.items() if each.resources):
            with suppress(ApiError, Unreachable):
                capacity = self.kube.get(Ref("v1", "Node", name))["status"]["capacity"]
                lost = {key: value for key, value in wanted.items() if capacity.get(key, "0") == "0" != value}
                self._set_resources(name, lost)


def additions_to(node: Obj) -> Obj:
    return dict(json.loads(dig(node, "metadata", "annotations", _ADDITIONS, default="{}")))
