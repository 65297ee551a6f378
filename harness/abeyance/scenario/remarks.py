"""Gathering the log lines and Events that bear on a failure. A scenario that passes reads neither."""

import datetime
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from abeyance.errors import AbeyanceError
from abeyance.history import Change, Obj, Violation, dig
from abeyance.history.remarks import Remark
from abeyance.kube import Ref
from abeyance.recorder.echoes import Echoes
from abeyance.scenario.supervisor import Supervisor
from abeyance.scrub import scrub

#: The latest are kept: of each operator's lines, and of each cluster's Events.
_MOST = 500
_LONGEST = 2000
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)")
_NAME = re.compile(r"[\w.-]+")


def gather(session: Supervisor, violations: Sequence[Violation]) -> list[Remark]:
    """About the scenario's objects; where a whole cluster is recorded, about those in the evidence."""
    recording, backend = session.recording, session.lease.backend
    if backend.problem():
        return []
    subjects = {line.subject for each in violations for line in each.evidence}
    changes = [each for each in recording.plain if isinstance(each, Change)]
    objects = [each for each in changes if recording.scope or each.subject in subjects]
    began, remarks = time.time() - recording.now(), list[Remark]()
    for operator in session.operators.values() if objects else ():
        with suppress(AbeyanceError, OSError):
            lines = _about(operator.log().splitlines(), session, {each.name for each in objects})[-_MOST:]
            remarks += [Remark(_when(each, began), operator.cluster, "log", operator.component, each) for each in lines]
    for cluster in session.lease.clusters:
        events = _events(session, cluster, [each for each in objects if each.cluster == cluster])
        remarks += sorted((_of_event(cluster, each, began) for each in events), key=lambda each: each.t or 0)[-_MOST:]
    if not remarks:
        return []
    # A value is hidden before the line is cut, or half of it would stay.
    echoes, hide = Echoes.of_all(backend.folder), recording.redactor.text
    return [replace(each, text=scrub(echoes.remove(hide(each.text)))[:_LONGEST]) for each in remarks]


def _about(lines: list[str], session: Supervisor, names: set[str]) -> list[str]:
    if session.recording.scope:
        return [each for each in lines if session.tag in each]
    return [each for each in lines if not names.isdisjoint(_NAME.findall(each))]


def _events(session: Supervisor, cluster: str, objects: list[Change]) -> Iterator[Obj]:
    kube, uids = session.lease.backend.kube(cluster), {each.uid for each in objects}
    # Those about a cluster-wide object are kept in the namespace default.
    for namespace in sorted({each.namespace or "default" for each in objects}):
        with suppress(AbeyanceError):  # On someone's own cluster we may not be allowed to.
            events = kube.list(Ref("v1", "Event", namespace=namespace))[0]
            own = namespace.startswith(session.tag)
            yield from (each for each in events if own or dig(each, "involvedObject", "uid") in uids)


def _of_event(cluster: str, event: Obj, began: float) -> Remark:
    about = event.get("involvedObject", {})
    stamp = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime") or ""
    count = dig(event, "series", "count") or event.get("count") or 1
    by = event.get("reportingComponent") or dig(event, "source", "component")
    facts = ", ".join(filter(None, (by, f"{count} times" if count > 1 else "")))
    text = f"{event.get('type')} {event.get('reason')}: {event.get('message', '')}" + (f" ({facts})" if facts else "")
    return Remark(_when(stamp, began), cluster, "event", f"{about.get('kind')} {about.get('name')}", text)


def _when(text: str, began: float) -> float | None:
    with suppress(ValueError):
        if stamp := _STAMP.search(text):
            return round(max(0, datetime.datetime.fromisoformat(stamp[0]).timestamp() - began), 3)
    return None
