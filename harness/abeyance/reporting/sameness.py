"""When two violations, from two runs, are the same: the same write, panic or subject, at the same point of a scenario.

Reports keep a violation's own words. What is chance in them is left out only here, so that reports of any age compare.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from abeyance.errors import InputError
from abeyance.history import History, Note, Violation, read
from abeyance.history.departure import steady
from abeyance.reporting.result import Breach, Result
from abeyance.reporting.text import last_seen, printable

_CHANCE = re.compile(
    r"""
      (?<=\bworker-)\d+                                     # the worker that won
    | (?<=\d-)[0-9a-z]{5}\b(?!-) | (?<=-)\d{7,}\b           # hashes in names
    | \b\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]+(?:Z|[+-][\d:]+)?   # dates
    | \b[IWEF]\d{4}\ [\d:.]+\s+\d+                          # klog's date and process
    | \b\d[\d.]*\ ?m?s\b                                    # how long it was awaited
    | (?<=\[hidden:)[0-9a-f]+                               # a hidden value, whose key goes with its run
    | \b0x[0-9a-f]+ | \b\d+(?:\.\d+){3}(?::\d+)?            # addresses
    | (?<=\.go:)\d+ | (?<=,\ line\ )\d+                     # any edit moves lines
    | ^.*?\.(?:ya?ml|json)(?::\d+)?(?=:\ )                  # and where a user's object is written
    """,
    re.VERBOSE,
)
_PANIC = re.compile(r"(panic|fatal error): ")
#: A line of a Go stack that names a function, and its arguments.
_CALL = re.compile(r"(\S+)\([^()]*\)")
#: Their place among the claims does not say which write they follow. For the others that is a matter of timing.
_AFTER_A_WRITE = ("accepted", "refused", "assert")
_PAST_SUMMARY = re.compile(r"\S|    [+-]\d+\.\d{3}s  |  (hint|upstream|again|at|log|event|more): ")


def key(breach: Breach) -> tuple[object, ...]:
    """Equal for the same violation."""
    return breach.check, _steady(breach.claim), gist(breach.check, breach.summary or ""), *_point(breach)


def may_be(known: Breach, breach: Breach) -> bool:
    """Whether a report that says too little of `known` leaves it open that the two are the same."""
    ours, theirs = key(breach), key(known)
    if known.summary is None:
        return ours[:2] == theirs[:2]
    return known.claims is None and ours[:3] == theirs[:3]


def gist(check: str, summary: str) -> str:
    """What a summary says in every run that goes wrong in that way."""
    lines = [line.strip() for line in summary.splitlines() if line.strip()]
    if check == "no-crash":
        lines = [*lines[:1], *_cause(lines[1:])]
    return _steady(" ".join(lines))


def _cause(log: list[str]) -> list[str]:
    """A panic and the functions that it came from; else the last that was logged."""
    for at, line in enumerate(log):
        if _PANIC.match(line):
            return [line, *(call[1] for each in log[at + 1 :] if (call := _CALL.fullmatch(each)))]
    return log[-1:]


def _point(breach: Breach) -> tuple[int | None, str]:
    return breach.claims, _steady(breach.write)


def _steady(text: str) -> str:
    return _CHANCE.sub("*", steady(text))


def located(result: Result, folder: Path) -> Result:
    """With all that tells its violations apart: from its history in `folder`, and for an early report from its text."""
    if not result.violations:
        return result
    recorded: list[Breach] = []
    if result.history:
        with suppress(InputError):  # A report can travel without its histories.
            recorded = list(_recorded(read(folder / result.history)))
    breaches, text = [], result.text
    for each in result.violations:
        if twin := next((e for e in recorded if (e.check, e.claim) == (each.check, each.claim)), None):
            recorded.remove(twin)
            breaches.append(replace(twin, defect=each.defect))
        elif each.summary is None:
            label = f"KNOWN DEFECT {each.defect}" if each.defect else "FAILED"
            _, found, rest = text.partition(f"{label}  {each.check}: {each.claim}\n")
            text = rest if found else text
            summary = _summary(rest, result.account) if found else None
            breaches.append(replace(each, summary=summary, claims=0 if each.check in result.judged else None))
        else:
            breaches.append(each)
    return replace(result, violations=breaches)


def _recorded(history: History) -> Iterator[Breach]:
    notes = sorted((each for each in history.records if isinstance(each, Note)), key=lambda each: each.t)
    for violation in (each for each in history.records if isinstance(each, Violation)):
        claims, writes = 0, list[str]()
        for note in (each for each in notes if each.t <= violation.t):
            if note.what == "claim":
                claims, writes = claims + 1, []
            elif note.what == "step":
                writes.append(note.text)
        write = f"{len(writes)}: {writes[-1]}" if writes and violation.check in _AFTER_A_WRITE else ""
        claim, summary = printable(violation.claim), printable(violation.summary)
        yield Breach(violation.check, claim, "", summary, claims, printable(write), last_seen(violation))


def _summary(text: str, account: list[str]) -> str:
    lines = takewhile(lambda line: not _PAST_SUMMARY.match(line) and line[2:] not in account, text.splitlines())
    return "\n".join(line[2:] for line in lines)
