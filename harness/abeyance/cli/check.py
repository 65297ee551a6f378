"""`abeyance check`."""

from pathlib import Path
from typing import Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.extension import ExtensionOption, use_extension
from abeyance.errors import InputError
from abeyance.settings import Settings


def check(
    places: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Histories, folders that hold some, or saved Workflows.")
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Count a known defect as a failure.")] = False,
    extension: ExtensionOption = None,
) -> None:
    """Judge saved histories again, with no cluster, or tell what became of each task of a saved Workflow."""
    from abeyance.invariants import Verdict, exit_status
    from abeyance.reporting import explain, tally
    from abeyance.reporting.result import notices
    from abeyance.reporting.runs import judge_file

    settings = Settings.load({"extension": extension, "strict": strict})
    use_extension(settings)
    verdicts, unreadable = [], False
    for path in _histories(places):
        try:
            history, judgement = judge_file(path)
        except InputError as error:
            complain(str(error))
            unreadable = True
            continue
        verdicts.append(judgement.verdict)
        say(f"{judgement.verdict}: {path}")
        if judgement.verdict is not Verdict.PASSED:
            say(explain(judgement, history.header.again))
        else:
            for line in judgement.account:
                say(f"  {line}")
        for notice in notices(judgement):
            say(f"  notice: {notice}")
    if verdicts:
        say(f"histories: {tally(verdicts)}")
    raise typer.Exit(2 if unreadable else exit_status(verdicts, strict=settings.strict))


def _histories(places: list[Path]) -> list[Path]:
    from abeyance.reporting.runs import histories_in

    found = []
    for place in places:
        if not place.is_dir():
            found.append(place)
            continue
        inside = histories_in(place)
        if not inside:
            raise InputError(f"{place}: holds no history (*.jsonl)")
        found += inside
    return found
