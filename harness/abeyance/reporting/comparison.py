"""What a change made worse and better: a run's violations against a baseline's.

Violations are compared, not verdicts. A supplied build has no known defects, so an old bug reads as "failed" in a pull
request and as "known defect" in the release that it is based on.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from abeyance.judge import Verdict, known_defects
from abeyance.reporting.result import Breach, Result
from abeyance.reporting.sameness import key, may_be
from abeyance.reporting.text import contrast, printable


class Difference(StrEnum):
    """In the order in which they are shown."""

    REGRESSED = "regressed"
    UNDECIDED = "undecided"
    FIXED = "fixed"
    #: Gone, but its known defect comes and goes.
    NOT_SEEN = "not seen"
    #: The baseline showed it only when it was repeated.
    ON_BOTH = "intermittent in the baseline"
    AS_BEFORE = "broken as before"


@dataclass(frozen=True)
class Finding:
    change: Difference
    result: Result
    reason: str


@dataclass(frozen=True)
class Changed:
    """A finding, as conformance.json keeps it."""

    scenario: str
    change: str
    reason: str


def named_changes(changes: Iterable[Changed] | None) -> list[str]:
    """A line for each of a gate's findings that bears on its answer, or is news."""
    news = (
        each for each in changes or () if each.change in (Difference.REGRESSED, Difference.UNDECIDED, Difference.FIXED)
    )
    return [printable(f"{each.change}: {each.scenario}: {each.reason}") for each in news]


@dataclass(frozen=True)
class Repeats:
    """Further rounds of the suspects, on each side."""

    tested: Sequence[Result] = ()
    baseline: Sequence[Result] = ()


def compare(results: Sequence[Result], baseline: Sequence[Result], repeats: Repeats | None = None) -> list[Finding]:
    """A finding for each scenario of `results` but those that are sound in both."""
    repeats, findings = repeats or Repeats(), []
    for now in sorted(results, key=lambda each: each.id):
        before = counterpart(now, baseline, results)
        # Rounds are told apart by name alone, so scenarios that share one get none.
        alone = sum(identity(each) == identity(now) for each in results) == 1
        ours = [each for each in repeats.tested if alone and identity(each) == identity(now)]
        theirs = [each for each in repeats.baseline if alone and identity(each) == identity(now)]
        findings.append(_finding([now, *ours], [before, *theirs] if before else []))
    return sorted(filter(None, findings), key=lambda each: list(Difference).index(each.change))


def suspects(results: Sequence[Result], baseline: Sequence[Result]) -> list[Result]:
    """The scenarios with a violation that the baseline did not show, and might if it ran them again."""
    pairs = ((now, counterpart(now, baseline, results)) for now in results if now.violations and _began(now))
    return [now for now, before in pairs if before and before.verdict != Verdict.NOT_RUN and _beyond([now], [before])]


def _began(result: Result) -> bool:
    """False if the build crashed at start-up, which no race in a scenario explains."""
    return bool(result.history) or any(each.check != "no-crash" for each in result.violations)


def _finding(ours: list[Result], theirs: list[Result]) -> Finding | None:
    """Each side's first run of a scenario, then its repeats."""
    now, before = ours[0], theirs[0] if theirs else None
    if now.verdict == Verdict.NOT_RUN:
        ran = before and before.verdict != Verdict.NOT_RUN
        return (
            Finding(Difference.UNDECIDED, now, f"it ran in the baseline, and not here: {now.headline}") if ran else None
        )
    known = before.violations if before else []
    if new := _beyond(ours, theirs):
        return _worse(new, ours, theirs)
    if not now.judged_whole:
        return Finding(Difference.UNDECIDED, now, (now.doubts or [now.headline])[0].partition("\n")[0])
    if later := _beyond(ours, theirs[:1]):
        return Finding(Difference.ON_BOTH, now, _counted(later, ours, theirs))
    if now.violations:
        # The baseline's, since only a release has names for its defects.
        keys = set(map(key, now.violations))
        return Finding(Difference.AS_BEFORE, now, _named(each for each in known if key(each) in keys))
    if known:
        intermittent = {each.id for each in known_defects() if each.intermittent}
        chancy = all(each.defect in intermittent for each in known)
        return Finding(Difference.NOT_SEEN if chancy else Difference.FIXED, now, _named(known))
    return None


def _worse(new: list[Breach], ours: list[Result], theirs: list[Result]) -> Finding:
    now = ours[0]
    if not theirs:
        return Finding(Difference.UNDECIDED, now, f"{_named(new)}; the baseline did not run this scenario")
    before, certain = theirs[0], new[:]
    if not any(each.judged_whole for each in theirs):
        lacking = f"was {before.verdict}: {before.headline}"
        if before.violations:
            lacking = f"was not judged to its end: {(before.doubts or [before.headline])[0]}"
        return Finding(Difference.UNDECIDED, now, f"{_named(new)}; the baseline {lacking}")
    for known in before.violations:
        if twin := next((each for each in certain if may_be(known, each)), None):
            certain.remove(twin)
    if not certain:
        remedy = "its report does not say where in the scenario; give its folder with the histories, or run it again"
        return Finding(Difference.UNDECIDED, now, f"{_named(new)}; the baseline broke that too, but {remedy}")
    # A repeat's evidence, where only that showed it.
    shown = next(each for each in ours if certain[0] in each.violations)
    reason = _counted(certain, ours, theirs) if len(ours + theirs) > 2 else _named(certain)
    if {key(each)[:2] for each in certain} & {key(each)[:2] for each in before.violations}:
        reason += "; the baseline breaks that too, but not in this way or not as often"
    return Finding(Difference.REGRESSED, shown, reason)


def counterpart(now: Result, baseline: Sequence[Result], results: Sequence[Result]) -> Result | None:
    alike = [each for each in baseline if identity(each) == identity(now)]
    if len(alike) == 1 == sum(identity(each) == identity(now) for each in results):
        return alike[0]
    return next((each for each in alike if each.id == now.id), None)


def identity(result: Result) -> tuple[str, str, str]:
    """The folders in a scenario's id depend on what else was run with it."""
    file, _, name = result.id.partition("::")
    return result.suite, PurePosixPath(file).name, re.sub(r"\[round-\d+\]$", "", name)


def _beyond(ours: Sequence[Result], theirs: Sequence[Result]) -> list[Breach]:
    """The violations that one of our runs has more often than any of theirs."""
    most = Counter[object]()
    for run in theirs:
        most |= Counter(map(key, run.violations))
    left = []
    for run in ours:
        seen = Counter[object]()
        for each in run.violations:
            seen[which := key(each)] += 1
            if seen[which] > most[which]:
                most[which] += 1
                left.append(each)
    return left


def _counted(breaches: Sequence[Breach], ours: Sequence[Result], theirs: Sequence[Result]) -> str:
    keys = set(map(key, breaches))

    def share(runs: Sequence[Result]) -> str:
        showed = [bool(keys & set(map(key, each.violations))) for each in runs]
        return f"{sum(showed)} of {sum(shows or each.judged_whole for shows, each in zip(showed, runs, strict=True))}"

    return f"{_named(breaches)} (in {share(ours)} runs here, and {share(theirs)} of the baseline)"


def _named(breaches: Iterable[Breach]) -> str:
    titles = {each.id: f"{each.id}: {each.title}" for each in known_defects()}
    said: dict[object, str] = {}
    for each in breaches:
        words = titles.get(each.defect) or contrast(each.check, each.claim, each.summary or "", each.seen)
        said.setdefault(titles.get(each.defect) or (each.check, each.claim), words)
    return "; ".join(said.values())
