"""One history while it is being made."""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import (
    FOREIGN_POD,
    Change,
    End,
    Gap,
    Header,
    Note,
    Obj,
    Record,
    Violation,
    encode,
    merge,
)
from abeyance.history.format import write_encoded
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
_AUDIT_PAUSE = 0.01


class Recording:
    """Records reach the file as they arrive, so that a killed run leaves its evidence; `seal` writes them in order."""

    def __init__(self, header: Header, path: Path, scope: Scope | None, redactor: Redactor) -> None:
        """With no `scope`, every object belongs in this history. Only the `redactor`'s copies reach the file."""
        self.header, self.path, self.scope, self.redactor = header, path, scope, redactor
        #: In arrival order; only ever appended to.
        self.records: list[Record] = []
        self._arrived = threading.Condition()
        self._began = time.monotonic()
        self._flaw = ""
        self._essences: dict[tuple[str, str], object] = {}
        #: The history so far, as it is saved, and as it was before anything was hidden.
        self._lines: list[str] = []
        self.plain: list[Record] = []
        #: How many of `records` have been put in order or set aside in `_waiting`.
        self._considered = 0
        self._waiting: list[Record] = []
        self._changes: dict[tuple[str, int], Change] = {}
        self._sealed = False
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

    @property
    def held_back(self) -> bool:
        """Whether `order` left changes that were ahead of some watch."""
        return bool(self._waiting)

    @property
    def reaches(self) -> float:
        """The time of the history's last record."""
        return self.plain[-1].t if self.plain else 0.0

    def order(self, complete_to: Mapping[str, int], audits: Mapping[str, AuditLog]) -> list[Record]:
        """Extend the history to what each cluster's watches are all complete to. Returns the new part, as saved."""
        records = merge(
            self._select(
                lambda each: not isinstance(each, Change) or each.op == "found" or each.rv <= complete_to[each.cluster]
            )
        )
        reached = self.reaches
        records = [replace(each, t=reached) if each.t < reached else each for each in records]
        changes = [each for each in records if isinstance(each, Change) and each.kind != FOREIGN_POD]
        for cluster, audit in audits.items() if changes else ():
            self._attribute(audit, [each for each in changes if each.cluster == cluster])
        self._changes |= {(each.cluster, each.rv): each for each in changes}
        return self._extend(
            [_explained(each, self._changes) if isinstance(each, Violation) else each for each in records]
        )

    def _attribute(self, audit: AuditLog, changes: list[Change]) -> None:
        """The API server logs a write once it has answered it, and a watch can be quicker."""
        while True:
            late = self.now() - timeouts.AUDITED
            audit.attribute(changes)
            if not (changes := [each for each in changes if each.by is None and each.op != "found" and each.t > late]):
                return
            time.sleep(_AUDIT_PAUSE)

    def mark(self, t: float, what: Any, text: str, **data: Any) -> Record:
        """Add a note at the end of the history so far."""
        return self._extend([Note(t, what, text, "", data)])[0]

    def seal(self) -> None:
        """Write the history so far, with an end. Records go on arriving, and it can be extended and sealed again."""
        with self._arrived:
            self._file.close()
        self._sealed = True
        try:
            write_encoded(self.header, [*self._lines, encode(End(self.reaches))], self.path)
        except OSError as error:
            raise Inconclusive(f"could not write {self.path}: {error.strerror}") from None

    def amend(self) -> list[Record]:
        """Add the violations and doubts that have come since the seal, if there was one, and return them.

        They are dated at the history's end, which stays where it was: no grace may run out on what was not recorded.
        """
        if not self._sealed:
            return []
        late = self._select(
            lambda each: isinstance(each, Violation) or (isinstance(each, Note) and each.what == "doubt")
        )
        return self._extend([replace(each, t=self.reaches) for each in late])

    def _select(self, wanted: Callable[[Record], bool]) -> list[Record]:
        with self._arrived:
            fresh, self._considered = self._waiting + self.records[self._considered :], len(self.records)
        self._waiting = [each for each in fresh if not wanted(each)]
        return [each for each in fresh if wanted(each)]

    def _extend(self, records: list[Record]) -> list[Record]:
        self.plain += records
        stored = list(map(self.redactor.record, records))
        self._lines += map(encode, stored)
        return stored


def _explained(violation: Violation, changes: Mapping[tuple[str, int], Change]) -> Violation:
    """Give the evidence the times and writers that were not known when it was collected."""
    lines = [(line, changes.get((line.cluster, line.rv))) for line in violation.evidence]
    return replace(violation, evidence=tuple(change.line(line.text) if change else line for line, change in lines))
