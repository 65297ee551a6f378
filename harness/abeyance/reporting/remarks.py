"""The few log lines and Events that the terminal shows beside a violation's evidence."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from abeyance.history import Violation
from abeyance.history.remarks import Remark

_SHOWN, _WIDTH = 3, 170
#: An operator may log what it did a little after the change was seen.
_LATER = 1.0
#: Fields of a structured log that say where a line came from, and not what happened.
_ROUTINE = re.compile(r"level|ts|time|caller|logger|stacktrace|reconcileID|controller\w*|replica-role|namespace")
_NAME = re.compile(r"[\w.-]+")


def beside(violation: Violation, remarks: Sequence[Remark]) -> list[str]:
    """The last of each sort, up to the violation, that name an object of its evidence."""
    subjects = {each.subject for each in violation.evidence}
    names = {each.partition(" ")[2] for each in subjects}
    events = [each for each in remarks if each.what == "event" and each.source in subjects]
    logged = [each for each in remarks if each.what == "log" and not names.isdisjoint(_NAME.findall(each.text))]
    lines: list[str] = []
    for found in (events, logged):
        timely = [each for each in found if (each.t or 0) <= violation.t + _LATER] or found
        said = dict.fromkeys(f"  {each.what}: {each.source}: {_brief(each.text)}" for each in reversed(timely))
        lines += reversed(list(said)[:_SHOWN])
    return [each if len(each) <= _WIDTH else f"{each[: _WIDTH - 3]}..." for each in lines]


def _brief(text: str) -> str:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        fields = json.loads(text)
        message = fields.pop("msg")
        facts = {key: each.get("name") if isinstance(each, dict) else each for key, each in fields.items()}
        plain = {str(each): key for key, each in facts.items() if each and not _ROUTINE.fullmatch(key)}
        ordered = sorted(plain.items(), key=lambda pair: pair[1] not in ("error", "reason", "message"))
        text = " ".join([message, *(f"{key}={each}" for each, key in ordered)])
    return " ".join(text.split())
