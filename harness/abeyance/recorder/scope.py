"""Which objects belong in one scenario's history, on clusters that it shares."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from abeyance.history import Obj, dig, owner_uids
from abeyance.recorder.nodes import footprint


class Event(NamedTuple):
    cluster: str
    type: str
    object: Obj


class Scope:
    """What bears the scenario's tag and, in other people's namespaces, whatever descends from that.

    Each kind has its own watch, so a pod can arrive before its job does. It is held back until its owner is known.
    """

    def __init__(self, tag: str, label: str) -> None:
        self._tag, self._label = tag, label
        #: Other people's namespaces in which the scenario makes objects.
        self.visited: set[str] = set()
        #: By cluster and name, the nodes that are the scenario's.
        self._nodes: set[tuple[str, str]] = set()
        self._own: set[str] = set()
        #: By UID: the events of what may yet turn out to be the scenario's, and the objects that refer to it.
        self._held: dict[str, list[Event]] = defaultdict(list)
        self._dependents: dict[str, set[str]] = defaultdict(set)

    def covers(self, obj: Obj) -> bool:
        """What is made in another's namespace may have the tag in its name, and a leased node has it as a label."""
        metadata = obj["metadata"]
        named = self._tag in metadata["name"] or metadata.get("namespace", "").startswith(self._tag)
        return bool(named or dig(metadata, "labels", self._label) == self._tag or metadata["uid"] in self._own)

    def add_nodes(self, cluster: str, names: Iterable[str]) -> None:
        """From now on, every change of these nodes is recorded, and the footprint of any other pod on them."""
        self._nodes.update((cluster, name) for name in names)

    def admit(self, event: Event) -> list[Event]:
        """The events to record now: this one if it is the scenario's, and those that were waiting for it."""
        obj = event.object
        if obj["kind"] == "Node":
            if self.covers(obj):
                self.add_nodes(event.cluster, [obj["metadata"]["name"]])
            return [event] if (event.cluster, obj["metadata"]["name"]) in self._nodes else []
        return self._own_events(event) or self.footprints(event)

    def footprints(self, event: Event) -> list[Event]:
        """The event's footprint, if it is of someone else's pod on one of the scenario's nodes."""
        obj = event.object
        on_ours = obj["kind"] == "Pod" and (event.cluster, dig(obj, "spec", "nodeName")) in self._nodes
        return [event._replace(object=footprint(obj))] if on_ours and not self.covers(obj) else []

    def _own_events(self, event: Event) -> list[Event]:
        obj, uid = event.object, event.object["metadata"]["uid"]
        if obj["metadata"].get("namespace") not in self.visited:
            return [event] if self.covers(obj) else []
        # A Workload's copy on a worker has no owner, and names its job's UID in a label.
        elders = {*owner_uids(obj), *dig(obj, "metadata", "labels", default={}).values()}
        self._held[uid].append(event)
        if self.covers(obj) or elders & self._own:
            return self.adopt(uid)
        for elder in elders:
            self._dependents[elder].add(uid)
        return []

    def adopt(self, uid: str) -> list[Event]:
        """Take an object for the scenario's, and return the held events of it and of its descendants."""
        self._own.add(uid)
        events = self._held.pop(uid, [])
        for dependent in self._dependents.pop(uid, ()):
            events += self.adopt(dependent)
        return events
