"""A history as lanes of events. Everything refers to an event by its place in `in_order`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from abeyance.environments.system import systems
from abeyance.history import Change, End, Gap, History, Note, Record, Violation, describe, dig
from abeyance.judge import Judgement
from abeyance.judge.job_kind import job_kinds

#: The lane of all that is not a change of an object.
_SCENARIO = {"kind": "", "name": "Scenario", "cluster": "", "namespace": ""}


def in_order(history: History, judgement: Judgement) -> list[Record]:
    """The records, with each invariant's violation just after its last evidence."""
    records = [each for each in history.records if not (isinstance(each, Note) and each.what == "remarks")]
    recorded = {each for each in records if isinstance(each, Violation)}
    found = [*judgement.violations, *(violation for _, violation in judgement.excused)]
    records += [each for each in found if each not in recorded]
    return sorted(records, key=lambda each: (isinstance(each, End), each.t))


def timeline(records: Sequence[Record], judgement: Judgement) -> dict[str, Any]:
    """`lanes`, `events`, `spans` (holds and faults), `obligations` and `remarks`. A `to` is null if it never came."""
    lanes: list[dict[str, str]] = [_SCENARIO]
    events: list[dict[str, Any]] = []
    spans: dict[str, dict[str, Any]] = {}
    latest: dict[tuple[str, str], tuple[int, Change]] = {}
    places = {(each.cluster, each.rv): at for at, each in enumerate(records) if isinstance(each, Change)}
    excuses = {violation: defect.id for defect, violation in judgement.excused}
    for at, record in enumerate(records):
        event: dict[str, Any] = {"t": record.t, "lane": 0}
        if isinstance(record, Change):
            previous, before = latest.get((record.cluster, record.uid), (None, None))
            latest[record.cluster, record.uid] = at, record
            if previous is None:
                lanes.append({key: getattr(record, key) for key in _SCENARIO})
            event["lane"] = len(lanes) - 1 if previous is None else events[previous]["lane"]
            event |= {"what": record.op, "text": describe(record, before), "by": record.by}
            event |= {"state": _state(record), "previous": previous}
        elif isinstance(record, Violation):
            event |= {"what": "violation", "text": f"{record.check}: {record.claim}", "summary": record.summary}
            event["defect"] = excuses.get(record)
            event["evidence"] = [places[key] for line in record.evidence if (key := (line.cluster, line.rv)) in places]
        elif isinstance(record, Note):
            event |= {"what": record.what, "text": record.text, "cluster": record.cluster, "data": record.data}
            if record.what in ("hold", "fault"):
                spans[record.data["id"]] = {"from": at, "to": None}
            elif record.what in ("released", "healed") and record.data["id"] in spans:
                spans[record.data["id"]]["to"] = at
        elif isinstance(record, Gap):
            event |= {"what": "gap", "text": f"the record has a gap: {record.reason}", "cluster": record.cluster}
        elif isinstance(record, End):
            event |= {"what": "end", "text": "the record ends"}
        events.append(event)
    obligations = sorted(_obligations(records, judgement), key=lambda each: each["from"])
    return {
        "lanes": lanes,
        "events": events,
        "spans": list(spans.values()),
        "obligations": obligations,
        "remarks": list(map(asdict, judgement.remarks)),
    }


def _obligations(records: Sequence[Record], judgement: Judgement) -> Iterator[dict[str, Any]]:
    """Those that were broken, each with the place of its `violation`, and those that were left open."""
    violations = {each: at for at, each in enumerate(records) if isinstance(each, Violation)}

    def place(t: float) -> int:
        return bisect_left(records, t, hi=len(records) - 1, key=lambda each: each.t)

    for each in judgement.obligations:
        shown = {key: getattr(each, key) for key in ("id", "cluster", "subject", "broken")}
        shown |= {"summary": each.violation.summary, "violation": violations.get(each.violation)}
        yield shown | {"from": place(each.opened), "to": None if each.closed is None else place(each.closed)}


def _state(change: Change) -> str:
    """The colour of its lane from here on."""
    obj = change.object
    if change.op == "deleted":
        return "gone"
    if state := next(filter(None, (each.lane_state(change) for each in systems())), None):
        return state
    if not (kind := job_kinds().get(change.kind)):
        return "present"
    if kind.result(obj):
        return "finished"
    if kind.suspended(obj):
        return "held"
    begun = dig(obj, "status", "phase") == "Running" if change.kind == "Pod" else kind.started(obj)
    return "running" if begun else "starting"
