"""Invariants that found no subject where they were meant to. Such a one has gone blind, and passes anything."""

from collections.abc import Iterator, Sequence
from functools import cache

from abeyance.files import read_yaml
from abeyance.judge import Verdict
from abeyance.paths import FIXTURES
from abeyance.reporting.result import Result


@cache
def exercises() -> dict[str, dict[str, list[str]]]:
    """By suite and invariant, test functions that cannot pass without giving it a subject."""
    return read_yaml(FIXTURES / "exercises.yaml", dict[str, dict[str, list[str]]])


def unexercised(results: Sequence[Result]) -> Iterator[str]:
    """A sentence for each. A scenario that did not pass owes nothing, and nor does an invariant that does not apply."""
    for suite, invariants in exercises().items():
        ran = [each for each in results if each.suite == suite]
        passed = {each.name.partition("[")[0]: each for each in ran if each.verdict == Verdict.PASSED}
        for invariant, names in invariants.items():
            meant = [name for name in names if name in passed and invariant in passed[name].judged]
            if meant and not any(each.judged.get(invariant) for each in ran):
                yield f"{invariant} found no subject in the suite {suite}, though {meant[0]} is meant to give it one"
