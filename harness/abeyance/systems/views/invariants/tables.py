"""What a table for people says, be it in a terminal or on a page."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from abeyance.systems.views.invariants.facts import Reading, Subject, names

#: Cells by the heading of their column.
Row = Mapping[str, str]

_COUNTS = ("pending", "admitted", "reserving", "priority")
_LISTS = ("flavors", "node labels")
_WORDS: dict[str, object] = {"true": True, "yes": True, "false": False, "no": False}


def read(kind: str, columns: Mapping[str, str], rows: Iterable[Row], subject: Callable[[Row], Subject]) -> Reading:
    """A row for each subject. `columns` gives the heading of each field."""
    reading = Reading({kind: columns})
    for row in rows:
        for field, heading in columns.items():
            reading.say(subject(row), field, _value(field, row[heading]))
    return reading


def number(text: str) -> int | str:
    """What is not a number stays as it is, to be shown in the failure."""
    with suppress(ValueError):
        return int(text)
    return text


def _value(field: str, text: str) -> object:
    if field in _COUNTS:
        return number(text)
    if field in _LISTS:
        return names(filter(None, re.split(r",\s*", text)))
    if field == "state":
        return text.lower().replace("quotareserved", "quota reserved")
    if field in ("active", "preempted"):
        return _WORDS.get(text.lower(), text)
    return "" if text in ("-", "N/A") else text
