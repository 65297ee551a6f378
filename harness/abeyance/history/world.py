"""The state of every cluster at one point in a history."""

from collections import defaultdict
from collections.abc import Collection

from abeyance.history.objects import owner_uids
from abeyance.history.records import Change, Note


class World:
    """The latest version of each live object, and the disturbances in force. Its size follows the live objects."""

    def __init__(self) -> None:
        self._named: dict[tuple[str, str], dict[tuple[str, str], Change]] = defaultdict(dict)
        self._by_uid: dict[tuple[str, str], Change] = {}
        self._owned: dict[tuple[str, str], dict[str, Change]] = {}
        #: Faults and holds that have begun and not ended, by their id.
        self.disturbances: dict[str, Note] = {}

    def apply(self, change: Change) -> Change | None:
        """Move past `change`, and return the version that it replaced."""
        cluster = change.cluster
        before = self._by_uid.pop((cluster, change.uid), None)
        if before:
            self._named[cluster, change.kind].pop((change.namespace, change.name), None)
            for owner in set(owner_uids(before.object)):
                siblings = self._owned[cluster, owner]
                del siblings[change.uid]
                if not siblings:
                    del self._owned[cluster, owner]
        if change.op != "deleted":
            self._by_uid[cluster, change.uid] = change
            self._named[cluster, change.kind][change.namespace, change.name] = change
            for owner in owner_uids(change.object):
                self._owned.setdefault((cluster, owner), {})[change.uid] = change
        return before

    def notice(self, note: Note) -> None:
        """Move past `note`."""
        if note.what in ("fault", "hold"):
            self.disturbances[note.data["id"]] = note
        elif note.what in ("healed", "released"):
            self.disturbances.pop(note.data["id"], None)

    def get(self, cluster: str, kind: str, name: str, namespace: str = "") -> Change | None:
        return self._named[cluster, kind].get((namespace, name))

    def by_uid(self, cluster: str, uid: str) -> Change | None:
        return self._by_uid.get((cluster, uid))

    def all(self, cluster: str, kind: str) -> Collection[Change]:
        return self._named[cluster, kind].values()

    def owners(self, subject: Change) -> list[Change]:
        """The live objects that `subject` names as its owners."""
        named = subject.object["metadata"].get("ownerReferences") or ()
        return [live for each in named if (live := self._by_uid.get((subject.cluster, each["uid"])))]

    def owned_by(self, cluster: str, uid: str, kind: str) -> list[Change]:
        """The objects of `kind` that name `uid` among their owners."""
        return [each for each in self._owned.get((cluster, uid), {}).values() if each.kind == kind]
