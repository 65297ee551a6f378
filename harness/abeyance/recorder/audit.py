"""Who made each change, and which writes were refused, from the API server's audit log."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from abeyance.history import Change, Obj, dig
from abeyance.history.objects import parse_json

#: The identity under which scenarios write.
SCENARIO_USER = "abeyance"


class AuditLog:
    """The entries written from now on that contain `needle`."""

    def __init__(self, path: Path, needle: str = "") -> None:
        self._path, self._needle = path, needle.encode()
        self._offset = path.stat().st_size if path.exists() else 0
        #: How far `attribute` has read, and the writers that it has learned of.
        self._read_to = self._offset
        self._by_version: dict[str, str] = {}
        self._by_action: dict[tuple[str, str, str, str], str] = {}
        #: The version with which the latest deletion of each pod was answered.
        self._deleted_at: dict[tuple[str, str], int] = {}

    def entries(self) -> Iterator[Obj]:
        return (entry for entry, _ in self._after(self._offset))

    def _after(self, offset: int) -> Iterator[tuple[Obj, int]]:
        """Each entry, and where it ends."""
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            # A log that is shorter than it was has been rotated.
            offset = file.seek(offset if self._path.stat().st_size >= offset else 0)
            for line in file:
                offset += len(line)
                if self._needle in line:
                    with suppress(ValueError):  # The first or last line may be partial.
                        yield parse_json(line), offset

    def attribute(self, changes: Iterable[Change]) -> None:
        """Set `by` on each change that the log accounts for."""
        by_version, by_action = self._by_version, self._by_action
        for entry, end in self._after(self._read_to):
            self._read_to = end
            if dig(entry, "responseStatus", "code", default=500) >= 300:
                continue
            user, target = _writer(entry), entry.get("objectRef", {})
            # A write that changes nothing answers with the old version, so the first writer of a version made it.
            by_version.setdefault(version := dig(entry, "responseObject", "metadata", "resourceVersion"), user)
            action = target.get("subresource") or entry["verb"]
            by_action[action, target.get("resource"), target.get("namespace", ""), target.get("name")] = user
            if version and (action, target.get("resource")) == ("delete", "pods"):
                self._deleted_at[target.get("namespace", ""), target.get("name")] = int(version)
        for change in changes:
            # Deleting and binding answer with a Status, which has no version.
            target = _resource(change.kind), change.namespace, change.name
            if change.op == "deleted":
                change.by = by_action.get(("delete", *target))
            elif change.op != "found":
                change.by = by_version.get(str(change.rv))
                if change.by is None and _just_bound(change):
                    change.by = by_action.get(("binding", *target))
                elif change.by is None and _going_at_once(change) and self._deleted_at.get(target[1:], 0) > change.rv:
                    change.by = by_action.get(("delete", *target))


def _resource(kind: str) -> str:
    return re.sub("ys$", "ies", re.sub("ss$", "ses", f"{kind.lower()}s"))


def _just_bound(change: Change) -> bool:
    conditions = [each["type"] for each in dig(change.object, "status", "conditions", default=())]
    return conditions == ["PodScheduled"] and bool(dig(change.object, "spec", "nodeName"))


def _going_at_once(change: Change) -> bool:
    """The server marks such a pod and removes it in one request, and answers with the second version."""
    metadata = change.object["metadata"]
    return change.kind == "Pod" and metadata.get("deletionGracePeriodSeconds") == 0 and not metadata.get("finalizers")


def _writer(entry: Obj) -> str:
    name: str = entry["user"]["username"]
    return "the scenario" if name == SCENARIO_USER else name.rpartition(":")[2]
