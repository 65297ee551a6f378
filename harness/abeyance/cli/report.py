"""`abeyance report`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.options import ExtensionOption
from abeyance.errors import Inconclusive

if TYPE_CHECKING:
    from abeyance.reporting.runs import SavedRun


def report(
    places: Annotated[list[Path], typer.Argument(metavar="DIR", help="Runs, or folders of runs or of histories.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. Default: the run's folder; for several, a new one."),
    ] = None,
    extension: ExtensionOption = None,
) -> None:
    """Rebuild a run's page, or merge runs into one, and give their answer. Renders Allure where it is installed."""
    from abeyance.environments.extension import load_settings
    from abeyance.reporting import merging, output, tally
    from abeyance.reporting.answer import Conclusion, worst
    from abeyance.reporting.comparison import named_changes
    from abeyance.reporting.conformance import FILE
    from abeyance.reporting.finding import survey
    from abeyance.reporting.page.document import write_page
    from abeyance.reporting.runs import history_of, ignored_in, missing_from, runs_of

    load_settings({"extension": extension})
    runs = runs_of(finds := survey(places))
    out = out or (runs[0].folder if len({each.folder for each in runs}) == 1 else output.choose(None))
    # What an earlier use of this command merged there is no run of its own.
    inputs = [each for each in runs if each.folder.resolve() != out.resolve()]
    if remerging := bool(inputs) and merging.is_merged(out):
        runs = inputs
    say(f"scenarios: {tally(result.verdict for run in runs for result in run.results)}")
    missing = missing_from(runs)
    if merging.shards_of(runs) and runs == inputs:
        merging.merge(runs, out, missing)
        say(f"merged: {out / merging.JUNIT}, {out / FILE}")
    elif remerging:
        output.clear(out)
    say(f"page: {write_page(runs, out, missing)}")
    for sentence in ignored_in(finds):
        say(f"notice: {sentence}")
    for run in runs:
        if lost := sum(not path.exists() for each in run.results if (path := history_of(run.folder, each))):
            say(f"notice: {run.folder} lacks {lost} of its histories, so the page has only their verdicts")
        say("\n  ".join([f"{run.folder}: {run.answer.line}", *run.answer.problems, *named_changes(run.changes)]))
    causes = [cause for run in runs for cause in run.unreadable.values()]
    statuses = [*(run.answer.status for run in runs), 2 if causes else 3 if missing else 0]
    if missing:
        complain("\n".join([*missing, *causes]))
    try:
        _render_allure(runs, out)
    except Inconclusive as error:
        complain(str(error))
        statuses.append(3)
    overall = Conclusion(worst(statuses), "", [])
    say(f"in all: {overall.word}")
    raise typer.Exit(overall.status)


def _render_allure(runs: "list[SavedRun]", out: Path) -> None:
    from abeyance.reporting import allure_report
    from abeyance.reporting.page.rows import run_names

    named = zip(run_names(runs), (run.folder / "allure-results" for run in runs), strict=True)
    if not (results := {name: folder for name, folder in named if any(folder.glob("*-result.json"))}):
        return
    if program := shutil.which("allure"):
        complain("rendering with Allure")
        allure_report.render(program, results, out / "allure-report")
        say(f"allure: {out / 'allure-report'}")
    else:
        complain("no Allure report: `allure` is not on PATH; `npm install -g allure` provides it")
