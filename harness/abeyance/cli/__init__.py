"""The `abeyance` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import gc
import io
import sys
from typing import Annotated

import typer

from abeyance.cli import check, clusters, doctor, explore, hunt, listing, qualify, report, run, watch
from abeyance.cli.console import complain, say
from abeyance.cli.options import OnClusters, OnScenarios
from abeyance.cli.passing import PassingOn
from abeyance.errors import AbeyanceError, Failed, InputError, bad_path, full_disk

#: Imports and histories make many objects and few cycles. By default Python looks for cycles far more often.
_COLLECTING = 20_000, 5, 5

app = typer.Typer(
    help="Test that work held in abeyance stays there, and that released work runs.\n\n"
    "Exit status: 0 passed, 1 failed, 2 bad usage or input, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=PassingOn)(run.run)
app.command(cls=OnScenarios)(qualify.qualify)
app.command(cls=OnScenarios)(hunt.hunt)
app.command(cls=OnScenarios)(explore.explore)
app.command()(check.check)
app.command()(report.report)
app.command(cls=OnClusters, context_settings={"allow_interspersed_args": False})(watch.watch)
app.command(cls=OnClusters)(clusters.up)
app.command()(clusters.down)
app.command("list")(listing.list_)
app.command(cls=OnClusters)(doctor.doctor)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"abeyance {version('abeyance')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(*_COLLECTING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the locale cannot write costs no verdict.
    try:
        app(prog_name="abeyance")
    except AbeyanceError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1 if isinstance(error, Failed) else 3)
    except Exception as error:
        if mistake := bad_path(error):
            complain(mistake)
            sys.exit(2)
        if remedy := full_disk(error):
            complain(remedy)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(3)  # Python's own status for an uncaught error is 1, which would blame the system under test.
