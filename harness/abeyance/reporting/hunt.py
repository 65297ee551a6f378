"""What a hunt found: each scenario's rate of failure, its failures by cause, and where each departs from a pass."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from abeyance.errors import InputError
from abeyance.history import Line, read
from abeyance.history.departure import departure, steady
from abeyance.judge import Judgement, Verdict
from abeyance.reporting.result import BROKEN
from abeyance.reporting.sameness import gist
from abeyance.reporting.text import first_of, printable, tally

_Z_95 = 1.959964
_LISTED = 10
_COMPARED = 30
#: Checks whose claim is always the same, so that only the summary tells one cause from another.
_GENERIC = ("accepted", "no-crash", "no-panic")


@dataclass(frozen=True)
class RoundResult:
    """One round."""

    scenario: str
    number: int
    verdict: str
    cause: str = ""
    text: str = ""
    #: Relative to the run's folder; empty if it was not kept.
    history: str = ""
    #: How often it was shaken, by kind.
    jolts: dict[str, int] = field(default_factory=dict)


def cause(judgement: Judgement) -> str:
    """The same for rounds that broke the same claims, or were in doubt for the same reason."""
    reasons = {
        f"{each.check}: {gist(each.check, each.summary) if each.check in _GENERIC else each.claim}"
        for each in judgement.violations
    }
    reasons = reasons or set(judgement.doubts[:1]) or {defect.id for defect, _ in judgement.excused}
    # Times, ports and addresses are chance too; the number in a name such as job-2 is not.
    return "\n".join(sorted({re.sub(r"(?<![\w-])\d[\w.:-]*", "*", steady(each)) for each in reasons}))


def interval(failures: int, rounds: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest at none and at all."""
    centre = failures + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(failures * (rounds - failures) / rounds + _Z_95**2 / 4)
    return max(0.0, (centre - spread) / (rounds + _Z_95**2)), min(1.0, (centre + spread) / (rounds + _Z_95**2))


def findings(outcomes: Sequence[RoundResult], folder: Path) -> str:
    scenarios = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda each: (each.scenario, each.number)):
        scenarios[outcome.scenario].append(outcome)
    parts = [_scenario(name.rpartition("::")[2], rounds, folder) for name, rounds in scenarios.items()]
    if len(scenarios) > 1:
        parts.append(f"all scenarios: {rate(outcomes)}")
    return printable("\n".join(filter(None, [*parts, shaken(outcomes)])))


def shaken(rounds: Sequence[RoundResult], noun: str = "round") -> str:
    jolts = sum((Counter(each.jolts) for each in rounds), Counter[str]())
    kinds = ", ".join(f"{kind} {count}" for kind, count in jolts.most_common())
    return kinds and f"shaken in {sum(bool(each.jolts) for each in rounds)} of {len(rounds)} {noun}s: {kinds}"


def rate(rounds: Sequence[RoundResult], noun: str = "round") -> str:
    """A round that says nothing of the operator counts neither way."""
    failures = sum(each.verdict in BROKEN for each in rounds)
    decided = failures + sum(each.verdict == Verdict.PASSED for each in rounds)
    others = [each.verdict for each in rounds if each.verdict not in (*BROKEN, Verdict.PASSED)]
    if not decided:
        return f"no rate: {tally(others)}"
    low, high = interval(failures, decided)
    said = f"{failures} of {decided} {noun}s failed: {failures / decided:.1%} (95% interval {low:.1%} to {high:.1%})"
    return f"{said}; not counted: {tally(others)}" if others else said


def by_cause(rounds: Sequence[RoundResult]) -> list[list[RoundResult]]:
    """The rounds that did not pass, the commonest cause first."""
    causes = defaultdict(list)
    for each in rounds:
        if each.verdict != Verdict.PASSED:
            causes[each.verdict, each.cause].append(each)
    return sorted(causes.values(), key=len, reverse=True)


def tell_cause(number: int, alike: Sequence[RoundResult], folder: Path, noun: str = "round") -> str:
    """In the words of the first."""
    first, numbers = alike[0], first_of([str(each.number) for each in alike], _LISTED)
    title = f"  cause {number}: {len(alike)} {first.verdict}, in {noun}{'s' * (len(alike) > 1)} {numbers}"
    history = [f"      history: {folder / first.history}"] if first.history else []
    return "\n".join([title, indent(first.text, "    "), *history])


def _scenario(name: str, rounds: list[RoundResult], folder: Path) -> str:
    passing = [each for each in rounds if each.verdict == Verdict.PASSED and each.history][:_COMPARED]
    parts = [f"{name}: {rate(rounds)}"]
    for number, alike in enumerate(by_cause(rounds), 1):
        parts.append(tell_cause(number, alike, folder))
        if alike[0].history and alike[0].verdict in BROKEN:
            parts.append(indent(_departure(alike[0], passing, folder), "    "))
    return "\n".join(parts)


def _departure(failing: RoundResult, passing: list[RoundResult], folder: Path) -> str:
    if not passing:
        return "No round passed, so there is none to compare it with."
    try:
        found = departure(read(folder / failing.history), [read(folder / each.history) for each in passing])
    except InputError as error:
        return f"It could not be compared with a pass: {error}"
    compared = f"the {len(passing)} passing rounds compared" if len(passing) > 1 else "the passing round"
    if not found:
        return f"No change of state sets round {failing.number} apart from {compared}."
    model = passing[found.index]
    rows = [
        *(_row("", line) for line in found.lead_up),
        _row("failing", found.failing),
        _row("passing", found.passing),
    ]
    title = f"Round {failing.number} first departs from {compared} here:"
    return "\n".join([title, *rows, f"  passing history: {folder / model.history}"])


def _row(label: str, line: Line | None) -> str:
    if not line:
        return f"  {label:7}  nothing more of that object"
    text = line.text.replace("\n", " ") + (f"  by {line.by}" if line.by else "")
    return f"  {label:7}  {line.t:.3f}s  {line.subject}  {text}"
