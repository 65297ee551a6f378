"""What exploring found: its failures by cause, and how much of what it can generate was exercised."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from abeyance.judge import Verdict
from abeyance.reporting.text import first_of

_LISTED = 5
#: With more of the writes refused than this, the programs were not the ones that were meant.
_MOST_REFUSED = 0.2
_JUDGED = (Verdict.PASSED, Verdict.FAILED, Verdict.KNOWN_DEFECT)


@dataclass(frozen=True)
class Exercise:
    """What one program did."""

    verdict: str
    features: list[str] = field(default_factory=list)
    writes: int = 0
    skipped: int = 0
    #: The verb and the API server's answer, for each write that it refused.
    refusals: list[str] = field(default_factory=list)
    #: Whether an invariant found a subject.
    judged: bool = False
    #: How many restarts at rest were judged.
    restarts: int = 0


def exercised(programs: Sequence[Exercise], known: Sequence[str]) -> str:
    """A program that has no verdict on the operator exercised nothing."""
    decided = [sorted(set(each.features)) for each in programs if each.verdict in _JUDGED]
    features = Counter(name for each in decided for name in each)
    pairs = {pair for each in decided for pair in combinations(each, 2)}
    every = sorted({*known, *features})
    counts = ", ".join(f"{name} {count}" for name, count in features.most_common())
    lines = [f"features: {len(features)} of {len(every)}" + (f": {counts}" if counts else "")]
    if missing := [each for each in every if each not in features]:
        lines.append(f"  not exercised: {', '.join(missing)}")
    lines.append(f"pairs of features: {len(pairs)} of {len(every) * (len(every) - 1) // 2}")
    if apart := [" + ".join(each) for each in combinations(sorted(features), 2) if each not in pairs]:
        lines.append(f"  never together: {first_of(apart)}")
    refusals = Counter(text for each in programs for text in each.refusals)
    writes, skipped = sum(each.writes for each in programs), sum(each.skipped for each in programs)
    lines.append(f"writes: {writes}, of which {skipped} had nothing to act on and {refusals.total()} were refused")
    lines += [f"  {count} refused: {text}" for text, count in refusals.most_common(_LISTED)]
    lines.append(f"restarts at rest: {sum(each.restarts for each in programs)}")
    return "\n".join(lines)


def unearned(programs: Sequence[Exercise]) -> Iterator[str]:
    """Why these programs prove too little for a pass."""
    refused, writes = sum(len(each.refusals) for each in programs), sum(each.writes for each in programs)
    if refused > writes * _MOST_REFUSED:
        yield f"the API server refused {refused} of the programs' {writes} writes"
    if idle := sum(each.verdict == Verdict.NOT_RUN for each in programs):
        yield f"{idle} of the programs could not be run"
    if any(each.verdict == Verdict.PASSED for each in programs) and not any(each.judged for each in programs):
        yield "no invariant found a subject in any program"
