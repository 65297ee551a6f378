"""One history while it is being made."""

import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from abeyance.errors import Inconclusive
from abeyance.history import (
    FOREIGN_POD,
    Change,
    End,
    Gap,
    Header,
    History,
    Note,
    Obj,
    Record,
    Violation,
    encode,
    merge,
    write,
)
from abeyance.kube import Kube, Ref
from abeyance.recorder.audit import AuditLog
from abeyance.recorder.nodes import without_heartbeats, without_version
from abeyance.recorder.redactor import Redactor
from abeyance.recorder.scope import Event, Scope

_OPS: dict[str, Literal["found", "created", "changed", "deleted"]] = {
    "FOUND": "found",
    "ADDED": "created",
    "MODIFIED": "changed",
    "DELETED": "deleted",
}
#: For these kinds, a change is recorded only if this part of the object differs.
_ESSENCES = {"Node": without_heartbeats, FOREIGN_POD: without_version}


class Recording:
    """Records reach the file as they arrive, so that a killed run leaves its evidence; `seal` puts them in order."""

    def __init__(self, header: Header, path: Path, scope: Scope | None, redactor: Redactor) -> None:
        """With no `scope`, every object belongs in this history. Only the `redactor`'s copies reach the file."""
        self.header, self.path, self.scope, self.redactor = header, path, scope, redactor
        #: In arrival order; only ever appended to.
        self.records: list[Record] = []
        self._arrived = threading.Condition()
        self._began = time.monotonic()
        self._flaw = ""
        self._essences: dict[tuple[str, str], object] = {}
        #: The records in the finished file, and how many of `records` had arrived when it was written.
        self._sealed: list[Record] = []
        self._considered = 0
        #: The same as they were before anything was hidden.
        self.plain: list[Record] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._file.write(encode(header).encode())

    def now(self) -> float:
        return round(time.monotonic() - self._began, 4)

    def add(self, record: Record) -> None:
        with self._arrived:
            self.records.append(record)
            if not self._file.closed:
                try:
                    self._file.write(encode(self.redactor.record(record)).encode())
                except OSError as error:
                    self._flaw = f"could not write {self.path}: {error.strerror}"
            self._arrived.notify_all()

    def offer(self, cluster: str, type_: str, obj: Obj) -> None:
        event = Event(cluster, type_, obj)
        with self._arrived:
            self._take(self.scope.admit(event) if self.scope else [event])

    def adopt(self, uid: str) -> None:
        """Record this object's descendants, whether or not its own kind is watched."""
        with self._arrived:
            self._take(self.scope.adopt(uid) if self.scope else [])

    def take_nodes(self, cluster: str, kube: Kube, names: Collection[str]) -> None:
        """Record the use that other people's pods already make of these real nodes. Call it before their first use."""
        if not self.scope:
            return
        with self._arrived:
            self.scope.add_nodes(cluster, names)
        for name in names:
            for pod in kube.list(Ref("v1", "Pod"), fields=f"spec.nodeName={name}")[0]:
                with self._arrived:
                    self._take(self.scope.footprints(Event(cluster, "FOUND", pod)))

    def _take(self, events: list[Event]) -> None:
        for cluster, type_, obj in events:
            obj["metadata"].pop("managedFields", None)
            if essence := _ESSENCES.get(obj["kind"]):
                key, now = (cluster, obj["metadata"]["uid"]), essence(obj)
                if type_ == "MODIFIED" and self._essences.get(key) == now:
                    continue
                self._essences[key] = now
            self.add(Change(self.now(), cluster, _OPS[type_], obj))

    def note(self, what: Any, text: str, cluster: str = "", **data: Any) -> None:
        self.add(Note(self.now(), what, text, cluster, data))

    def gap(self, cluster: str, after: int, reason: str) -> None:
        self._flaw = f"the record of cluster {cluster} has a gap: {reason}"
        self.add(Gap(self.now(), cluster, after, reason))

    def check(self) -> None:
        """Raise Inconclusive if anything has been lost."""
        if self._flaw:
            raise Inconclusive(self._flaw)

    def await_more(self, seen: int, timeout: float) -> None:
        with self._arrived:
            self._arrived.wait_for(lambda: len(self.records) > seen, timeout)

    def seal(self, complete_to: Mapping[str, int], audits: Mapping[str, AuditLog]) -> History:
        """Write the finished history: what each cluster's watches are all complete to, in order, with its writers.

        Records go on arriving in `records` afterwards, for teardown to wait on.
        """
        with self._arrived:
            self._file.close()
            self._considered = len(self.records)
            kept = [
                each
                for each in self.records
                if not isinstance(each, Change) or each.op == "found" or each.rv <= complete_to[each.cluster]
            ]
        records = merge(kept)
        for cluster, audit in audits.items():
            own = (each for each in records if isinstance(each, Change) and each.kind != FOREIGN_POD)
            audit.attribute([each for each in own if each.cluster == cluster])
        changes = {(each.cluster, each.rv): each for each in records if isinstance(each, Change)}
        records = [_explained(each, changes) if isinstance(each, Violation) else each for each in records]
        self.plain = [*records, End(self.now())]
        return self._save(list(map(self.redactor.record, self.plain)))

    def amend(self) -> History | None:
        """Add the violations and doubts that have come since the seal. None if there are none, or was no seal.

        They are dated at the history's end, which stays where it was: no grace may run out on what was not recorded.
        """
        if not self._sealed:
            return None
        with self._arrived:
            late, self._considered = self.records[self._considered :], len(self.records)
        *records, end = self._sealed
        found = [
            each for each in late if isinstance(each, Violation) or (isinstance(each, Note) and each.what == "doubt")
        ]
        if not found:
            return None
        return self._save([*records, *(self.redactor.record(replace(each, t=end.t)) for each in found), end])

    def _save(self, records: list[Record]) -> History:
        self._sealed, history = records, History(self.header, records)
        try:
            write(history, self.path)
        except OSError as error:
            raise Inconclusive(f"could not write {self.path}: {error.strerror}") from None
        return history


def _explained(violation: Violation, changes: Mapping[tuple[str, int], Change]) -> Violation:
    """Give the evidence the times and writers that were not known when it was collected."""
    lines = [(line, changes.get((line.cluster, line.rv))) for line in violation.evidence]
    return replace(violation, evidence=tuple(change.line(line.text) if change else line for line, change in lines))
