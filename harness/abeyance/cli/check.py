"""`abeyance check`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.errors import InputError


def check(
    places: Annotated[list[Path], typer.Argument(metavar="PATH", help="Histories, or folders that hold some.")],
    strict: Annotated[bool, typer.Option("--strict", help="Count a known defect as a failure.")] = False,
) -> None:
    """Judge saved histories again, with no cluster."""
    from abeyance.history import read
    from abeyance.invariants import Verdict, exit_status, judge
    from abeyance.reporting import explain, tally
    from abeyance.reporting.result import notices

    verdicts, unreadable = [], False
    for path in _histories(places):
        try:
            history = read(path)
            try:
                judgement = judge(history)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise InputError(f"{path}: holds a record that cannot be judged: {error!r}") from None
        except InputError as error:
            complain(str(error))
            unreadable = True
            continue
        verdicts.append(judgement.verdict)
        say(f"{judgement.verdict}: {path}")
        if judgement.verdict is not Verdict.PASSED:
            say(explain(judgement, history.header.again))
        for notice in notices(judgement):
            say(f"  notice: {notice}")
    if verdicts:
        say(f"histories: {tally(verdicts)}")
    raise typer.Exit(2 if unreadable else exit_status(verdicts, strict=strict))


def _histories(places: list[Path]) -> list[Path]:
    found = []
    for place in places:
        if not place.is_dir():
            found.append(place)
            continue
        # A run's folder has copies of failing histories among its Allure results.
        inside = sorted((place / "histories" if (place / "histories").is_dir() else place).rglob("*.jsonl"))
        if not inside:
            raise InputError(f"{place}: holds no history (*.jsonl)")
        found += inside
    return found
