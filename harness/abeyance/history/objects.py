"""Reading Kubernetes objects, which are plain dicts everywhere in Abeyance."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

Obj = dict[str, Any]


def parse_json(text: str | bytes) -> Any:
    """As `json.loads`, in two thirds of the time, and with one copy of each string that objects repeat."""
    try:
        return from_json(text)
    except (ValueError, TypeError):  # It refuses lone surrogates and deep nesting, and its errors say less.
        return json.loads(text)


def dump_json(obj: Obj) -> bytes:
    """As a compact `json.dumps`, and for ASCII in a quarter of the time."""
    with suppress(ValueError):  # As above.
        if (text := to_json(obj)).isascii():
            return text
    return json.dumps(obj, separators=(",", ":")).encode()


def dig(obj: Any, *path: str | int, default: Any = None) -> Any:
    """The value at `path`, or `default` where any part of it is absent or null."""
    for key in path:
        try:
            obj = obj[key]
        except (KeyError, IndexError, TypeError):
            return default
    return default if obj is None else obj


def condition(obj: Obj | None, type_: str) -> Obj | None:
    """The status condition of that type, if there is one."""
    try:  # Not `dig`: judging asks this more often than anything else.
        conditions: Iterable[Obj] = (obj or {})["status"]["conditions"] or ()
    except (KeyError, TypeError):
        return None
    for each in conditions:
        if each["type"] == type_:
            return each
    return None


def is_true(obj: Obj | None, type_: str) -> bool:
    """Whether the status condition of that type is True."""
    found = condition(obj, type_)
    return found is not None and found.get("status") == "True"


def owner_uids(obj: Obj) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences") or ()]
