"""What a change made worse and better: a run's violations against a baseline's.

Violations are compared, not verdicts. A supplied build has no known defects, so an old bug reads as "failed" in a pull
request and as "known defect" in the release that it is based on.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from abeyance.invariants import Verdict, known_defects
from abeyance.reporting.result import Breach, Result

#: What differs from run to run in a claim: the scenario's tag, the hash in a Workload's name, the worker that won.
_RANDOM = re.compile(r"\bab-[0-9a-f]{6}\b|(?<=\d-)[0-9a-z]{5}\b(?!-)|(?<=\bworker-)\d+")


class Change(StrEnum):
    """In the order in which they are shown."""

    REGRESSED = "regressed"
    UNDECIDED = "undecided"
    FIXED = "fixed"
    #: Gone, but its known defect comes and goes.
    NOT_SEEN = "not seen"
    AS_BEFORE = "broken as before"


@dataclass(frozen=True)
class Finding:
    change: Change
    result: Result
    reason: str


def compare(results: Sequence[Result], baseline: Sequence[Result]) -> list[Finding]:
    """A finding for each scenario of `results` but those that are sound in both."""
    before = {_identity(each): each for each in baseline}
    findings = [_finding(each, before.get(_identity(each))) for each in sorted(results, key=lambda each: each.id)]
    return sorted(filter(None, findings), key=lambda each: list(Change).index(each.change))


def _finding(now: Result, before: Result | None) -> Finding | None:
    if now.verdict == Verdict.NOT_RUN:
        ran = before and before.verdict != Verdict.NOT_RUN
        return Finding(Change.UNDECIDED, now, f"it ran in the baseline, and not here: {now.headline}") if ran else None
    known = before.violations if before else []
    if new := _beyond(now.violations, known):
        if before and before.judged_whole:
            return Finding(Change.REGRESSED, now, _named(new))
        lacking = f"was {before.verdict}: {before.headline}" if before else "does not have it"
        if before and before.violations:
            lacking = f"was not judged to its end: {(before.doubts or [before.headline])[0]}"
        return Finding(Change.UNDECIDED, now, f"{_named(new)}; the baseline {lacking}")
    if not now.judged_whole:
        return Finding(Change.UNDECIDED, now, (now.doubts or [now.headline])[0].partition("\n")[0])
    if now.violations:
        return Finding(Change.AS_BEFORE, now, _named(_alike(known, now.violations)))
    if known:
        intermittent = {each.id for each in known_defects() if each.intermittent}
        chancy = all(each.defect in intermittent for each in known)
        return Finding(Change.NOT_SEEN if chancy else Change.FIXED, now, _named(known))
    return None


def _identity(result: Result) -> tuple[str, str, str]:
    """The folders in a scenario's id depend on what else was run with it."""
    file, _, name = result.id.partition("::")
    return result.suite, PurePosixPath(file).name, name


def _key(breach: Breach) -> tuple[str, str]:
    return breach.check, _RANDOM.sub("*", breach.claim)


def _beyond(breaches: Sequence[Breach], known: Sequence[Breach]) -> list[Breach]:
    """Those left once each known one has cancelled one like it."""
    allowed, left = Counter(map(_key, known)), []
    for each in breaches:
        allowed[_key(each)] -= 1
        if allowed[_key(each)] < 0:
            left.append(each)
    return left


def _alike(known: Sequence[Breach], breaches: Sequence[Breach]) -> list[Breach]:
    """The baseline's, since only a release has names for its defects."""
    keys = set(map(_key, breaches))
    return [each for each in known if _key(each) in keys]


def _named(breaches: Sequence[Breach]) -> str:
    titles = {each.id: f"{each.id}: {each.title}" for each in known_defects()}
    return "; ".join(dict.fromkeys(titles.get(each.defect, f"{each.check}: {each.claim}") for each in breaches))
