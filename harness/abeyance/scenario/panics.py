"""Panics that an operator recovers from, which show only in its log.

Scenarios that run side by side read the same log. A panic that names a scenario's object is left to that scenario,
unless it is over. Any other goes to whichever sees it first.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from abeyance.history import Violation
from abeyance.scenario.supervisor import Supervised, Supervisor

CHECK = "no-panic"
CLAIM = "an operator does not panic, even if it recovers"

#: The words of controller-runtime and client-go, net/http, gin, and Argo.
_RECOVERED = re.compile(r"Observed a panic|http2?: panic serving \S+|panic recovered|Recovered from panic")
_CAUSE = re.compile(r'\b(?:panic|r)"?[:=] ?"((?:[^"\\]|\\.)*)"')
#: In a Go stack, the first function below the panic that is not the runtime's.
_SITE = re.compile(r"^\s*panic\(.*\n(?:\s*(?:runtime\.|\S+\.go:).*\n)*\s*(\S+)\(", re.MULTILINE)
_TAG = re.compile(r"\bab-[0-9a-f]{6}\b")
_STACK_LENGTH, _CAUSE_LENGTH = 6000, 200


class Panic(NamedTuple):
    #: The line that announces it.
    line: str
    #: Its value, and the function that raised it.
    text: str


def panics_in(log: str) -> Iterator[Panic]:
    for found in _RECOVERED.finditer(log):
        start = log.rfind("\n", 0, found.start()) + 1
        after = log[found.end() : found.end() + _STACK_LENGTH]
        rest = after.partition("\n")[0]
        quoted = _CAUSE.search(rest)
        cause = quoted[1] if quoted else after.lstrip(": \n").partition("\n")[0]
        site = _SITE.search(after.replace("\\n", "\n").replace("\\t", "\t"))
        yield Panic(log[start : found.end()] + rest, cause[:_CAUSE_LENGTH] + (f"\n  in {site[1]}" if site else ""))


def report_panics(session: Supervisor, *, last: bool = False) -> None:
    """Put each of the scenario's panics into its history, once. After the `last` call, later ones go to others."""
    folder = session.lease.run / "panics"
    # A panic that ends the program is logged in the same words, and is reported as the crash.
    for operator in (each for each in session.operators.values() if not each.crashed()):
        for panic in panics_in(operator.log()):
            tags = set(_TAG.findall(panic.line))
            own = session.tag in tags or session.recording.scope is None
            orphan = all((folder / tag).exists() for tag in tags)
            # On someone's own cluster, a panic that names no scenario may be another tenant's doing.
            if (own or (orphan and (tags or not session.lease.backend.borrowed))) and _first_to_see(panic, folder):
                _report(session, operator, panic, sure=own or (session.lease.alone and not tags))
    if last:
        folder.mkdir(exist_ok=True)
        (folder / session.tag).touch()


def _first_to_see(panic: Panic, folder: Path) -> bool:
    folder.mkdir(exist_ok=True)
    try:
        (folder / hashlib.sha256(panic.line.encode()).hexdigest()).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _report(session: Supervisor, operator: Supervised, panic: Panic, *, sure: bool) -> None:
    recording = session.recording
    summary = f"{operator.component} on cluster {operator.cluster} recovered from a panic: {panic.text}"
    earlier = (each.summary for each in recording.records[:] if isinstance(each, Violation) and each.check == CHECK)
    if _shape(summary) not in map(_shape, earlier):
        hint = "" if sure else "another scenario may be the cause: run this one alone"
        recording.add(Violation(recording.now(), CHECK, CLAIM, summary, hint=hint))


def _shape(summary: str) -> str:
    """A retry may panic at another index or address."""
    operator, _, panic = summary.partition(": ")
    return operator + re.sub(r"0x[0-9a-f]+|\d+", "", panic)
