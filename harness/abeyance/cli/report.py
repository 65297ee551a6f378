"""`abeyance report`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.extension import ExtensionOption, use_extension
from abeyance.settings import Settings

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
    """Rebuild a run's page, or merge runs into one. Renders Allure too, where it is installed."""
    from abeyance.reporting import output, tally
    from abeyance.reporting.page.document import write_page
    from abeyance.reporting.runs import find_runs, missing_from

    use_extension(Settings.load({"extension": extension}))
    runs = find_runs(places)
    out = out or (runs[0].folder if len(runs) == 1 else output.choose(None))
    say(f"scenarios: {tally(result.verdict for run in runs for result in run.results)}")
    missing = missing_from(runs)
    say(f"page: {write_page(runs, out, missing)}")
    _render_allure(runs, out)
    if missing:
        causes = [cause for run in runs for cause in run.unreadable.values()]
        complain("\n".join([*missing, *causes]))
        raise typer.Exit(2 if causes else 3)


def _render_allure(runs: "list[SavedRun]", out: Path) -> None:
    from abeyance.reporting import allure_report
    from abeyance.reporting.page.document import run_names

    named = zip(run_names(runs), (run.folder / "allure-results" for run in runs), strict=True)
    if not (results := {name: folder for name, folder in named if folder.is_dir()}):
        return
    if program := shutil.which("allure"):
        complain("rendering with Allure")
        allure_report.render(program, results, out / "allure-report")
        say(f"allure: {out / 'allure-report'}")
    else:
        complain("no Allure report: `allure` is not on PATH; `npm install -g allure` provides it")
