"""`abeyance hunt`."""

from typing import Annotated

import typer

from abeyance.cli.options import with_settings
from abeyance.errors import InputError
from abeyance.settings import WORKERS, Settings


@with_settings()
def hunt(
    settings: Settings,
    suites: Annotated[list[str] | None, typer.Argument(metavar="SUITE", help="As for `run`.")] = None,
    keyword: Annotated[str, typer.Option("-k", metavar="EXPR", help="The scenarios to repeat, as in pytest.")] = "",
    count: Annotated[
        str | None, typer.Option(metavar="N", help="Rounds of each scenario. Default: 100, unless another end is set.")
    ] = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="Start no round after this long: 90s, 10m, 2h.")
    ] = None,
    until_failure: Annotated[bool, typer.Option("--until-failure", help="Start no round after one fails.")] = False,
    shake: Annotated[bool, typer.Option("--shake", help="Perturb the operators from a new seed.")] = False,
    workers: Annotated[int, typer.Option("-n", min=0, metavar="N", help="How many rounds at once.")] = WORKERS,
) -> None:
    """Repeat scenarios to find how often they fail, and why."""
    from abeyance.cli.launch import announce, run_scenarios
    from abeyance.environments.system import default_suites
    from abeyance.plugin.extent import Extent

    if not (keyword or suites):
        raise InputError("say what to repeat, with -k EXPR or a suite; `abeyance list` shows the scenarios")
    extent = Extent.parse(count, time, until_failure)
    options = [
        "-q",
        "-oconsole_output_style=classic",
        "-k",
        keyword,
        *extent.arguments(),
        *["--abeyance-shake"] * shake,
    ]
    summary, of_pytest = run_scenarios(settings, suites or default_suites(), workers, options)
    announce(answer := summary.ending(of_pytest).answer())
    raise typer.Exit(answer.status)
