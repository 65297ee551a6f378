"""Where a failing history first departs from passing ones.

No two rounds interleave alike, so the first line that differs is noise. What counts is something that sets the failing
round apart from every passing one: a change that none of them has, else one that they all have and it lacks, else two
changes that they all have the other way round. A detour, after which the object rejoins them, is mostly chance, and
gives way to a lasting difference.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from abeyance.history.format import History
from abeyance.history.records import Change, Line, Note
from abeyance.history.summary import describe
from abeyance.history.world import World

#: What differs from round to round by chance: UIDs, a scenario's tag, generated suffixes, and the choice of a node.
_CHANCE = re.compile(
    r"""
      \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \bab-[0-9a-f]{6}\b
    | (?<=-)(?:[0-9a-f]{5}|[bcdfghjklmnpqrstvwxz2456789]{5})\b
    | (?<=nodeName=)[^,\s]+
    """,
    re.VERBOSE,
)
#: A queue's counts are samples, so any round may skip any value.
_COUNTS = re.compile(r"(?:, )?(?:pending|admitted)Workloads=\d+")
_LEAD_UP = 6

#: The object, as every round calls it; what happened to it; and the how-manieth time that was.
_Key = tuple[tuple[str, str, str, int], str, int]
_Events = dict[_Key, Line]


@dataclass(frozen=True)
class Departure:
    #: The object's earlier changes, and the detours, faults and holds that came last.
    lead_up: tuple[Line, ...]
    #: What the failing round has; None if it only lacks something.
    failing: Line | None
    #: What a passing round has at that point; None if it has nothing more of that object.
    passing: Line | None
    #: Which of the passing histories that is.
    index: int


def steady(text: str) -> str:
    """`text` without what differs between rounds by chance."""
    return _CHANCE.sub("*", text)


def departure(failing: History, passing: Sequence[History]) -> Departure | None:
    """None if nothing that `describe` shows sets the failing history apart."""
    # Teardown removes whatever a failing round has left, which is no cause of its failure.
    return _departure(failing, passing, teardown=False) or _departure(failing, passing, teardown=True)


def _departure(failing: History, passing: Sequence[History], *, teardown: bool) -> Departure | None:
    ours, theirs = _events(failing, teardown), [_events(each, teardown) for each in passing]
    if not theirs:
        return None
    counts = Counter(key for each in theirs for key in each)
    usual = {key for key, count in counts.items() if count > len(theirs) / 2}
    # The passing round that is shown is the most ordinary one.
    index = min(range(len(theirs)), key=lambda each: len(usual ^ theirs[each].keys()))
    model, order = theirs[index], list(ours)
    common = [key for key in model if counts[key] == len(theirs)]
    last = {key[0]: key for key in order}
    astray = {key[0] for key in last.values() if not counts[key]} | {key[0] for key in common if key not in ours}

    def found(subject: object, at: _Key | None, instead: _Key | None) -> Departure:
        earlier = order[: order.index(at)] if at else order
        lines = [ours[key] for key in earlier if key[0] == subject or not counts[key]]
        lines += [each for each in _disturbances(failing) if not at or each.t <= ours[at].t]
        lead_up = tuple(sorted(lines, key=lambda line: line.t)[-_LEAD_UP:])
        return Departure(lead_up, ours[at] if at else None, model[instead] if instead else None, index)

    def novel(key: _Key) -> Departure:
        earlier = order[: order.index(key)]
        return found(key[0], key, next((k for k in model if k[0] == key[0] and k not in earlier), None))

    if lasting := next((key for key in order if not counts[key] and key[0] in astray), None):
        return novel(lasting)
    for key in common:
        if key not in ours:
            return found(key[0], next((k for k in order if k[0] == key[0] and k not in usual), None), key)
    if detour := next((key for key in order if not counts[key]), None):
        return novel(detour)
    places = [{key: place for place, key in enumerate(each)} for each in theirs]
    shared = [key for key in order if key in common]
    for position, key in enumerate(shared):
        for later in shared[position + 1 :]:
            # Order across clusters proves nothing.
            if later[0][0] == key[0][0] and all(each[later] < each[key] for each in places):
                return found(key[0], key, later)
    return None


def _events(history: History, teardown: bool) -> _Events:
    world, events = World(), _Events()
    subjects: dict[tuple[str, str], tuple[str, str, str, int]] = {}
    seen: Counter[object] = Counter()
    for change in history.records:
        if isinstance(change, Note) and change.what == "teardown" and not teardown:
            break
        if not isinstance(change, Change):
            continue
        if (change.cluster, change.uid) not in subjects:
            name = change.cluster, steady(change.namespace), steady(change.subject)
            seen[name] += 1
            subjects[change.cluster, change.uid] = *name, seen[name]
        if text := _COUNTS.sub("", describe(change, world.apply(change))).removeprefix(", "):
            event = subjects[change.cluster, change.uid], steady(text)
            seen[event] += 1
            events[*event, seen[event]] = change.line(text)
    return events


def _disturbances(history: History) -> list[Line]:
    notes = (each for each in history.records if isinstance(each, Note) and each.what in ("fault", "hold"))
    return [Line(each.t, "shake" if "shake" in each.data else each.what, each.text) for each in notes]
