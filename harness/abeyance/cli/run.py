"""`abeyance run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.launch import DEFAULT_SUITES, all_suites, launch
from abeyance.cli.options import with_settings
from abeyance.settings import Settings

if TYPE_CHECKING:
    import pytest

#: Scenarios mostly wait on controllers, so more workers than cores pay.
_WORKERS = 4
_NOTHING_SELECTED = 5


class _Observer:
    """Keeps hold of pytest's configuration, in which the plugin leaves the verdicts."""

    config: "pytest.Config | None" = None

    def pytest_configure(self, config: "pytest.Config") -> None:
        self.config = config


@with_settings()
def run(
    settings: Settings,
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="SUITE", help="kueue (default), multikueue, trustyai, or a file of your own."),
    ] = None,
    keyword: Annotated[str, typer.Option("-k", metavar="EXPR", help="Only scenarios that match, as in pytest.")] = "",
    workers: Annotated[
        int | None,
        typer.Option("-n", min=0, metavar="N", help=f"How many at once. Default: {_WORKERS}; 1 with -k."),
    ] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Name each scenario as it ends.")] = False,
) -> None:
    """Run scenarios against real operators."""
    if workers is None:
        workers = 1 if keyword else _WORKERS
    chosen, observer = suites or DEFAULT_SUITES, _Observer()
    arguments = [f"-n{workers if workers > 1 else 0}", "-v" if verbose else "-q", "-rN", "--no-header"]
    arguments += ["-k", keyword, *settings.arguments("--abeyance-")]
    of_pytest = launch(chosen, arguments, observer)

    from abeyance.plugin.summary import SUMMARY

    summary = observer.config.stash.get(SUMMARY, None) if observer.config else None
    if not summary:
        raise typer.Exit(3 if of_pytest == 3 else 2)
    if of_pytest == _NOTHING_SELECTED:
        complain(f"no scenario of {', '.join(chosen)} is selected; `abeyance list` shows them all")
    elif not suites and (others := [name for name in all_suites() if name not in chosen]):
        say("not included: " + ", ".join(f"`abeyance run {name}`" for name in others))
    raise typer.Exit(summary.exit_status(of_pytest))
