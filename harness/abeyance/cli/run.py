"""`abeyance run`."""

from typing import Annotated

import typer

from abeyance.cli.console import say
from abeyance.cli.options import with_settings
from abeyance.cli.passing import FOR_PYTEST, wants_terminal
from abeyance.errors import InputError
from abeyance.scrub import scrub
from abeyance.settings import WORKERS, Settings


@with_settings()
def run(
    settings: Settings,
    invoked: typer.Context,
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="SUITE", help="A suite or a file of your own. Default: {suites}."),
    ] = None,
    keyword: Annotated[str, typer.Option("-k", metavar="EXPR", help="Only scenarios that match, as in pytest.")] = "",
    workers: Annotated[
        int | None,
        typer.Option("-n", min=0, metavar="N", help=f"How many at once. Default: {WORKERS}; 1 with -k."),
    ] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Name each scenario as it ends.")] = False,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REPORT|NAME=VALUE",
            help="Fail only on what is worse than in an earlier run's report, or than with this source: kueue=v0.17.8.",
        ),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run the Ith of N shares; `abeyance report` puts them together.")
    ] = None,
    durations: Annotated[
        str | None, typer.Option(metavar="PATH", help="Balance the shares by these earlier runs, and not by ours.")
    ] = None,
    keep_failed: Annotated[
        bool, typer.Option("--keep-failed", help="Stop at the first failure, and leave its clusters and objects.")
    ] = False,
    pdb: Annotated[bool, typer.Option("--pdb", help="Open the debugger in a scenario that fails.")] = False,
) -> None:
    """Run scenarios against real operators. Options after `--` go to pytest."""
    from abeyance.cli.baseline import choose_baseline
    from abeyance.cli.gate import compare
    from abeyance.cli.launch import announce, finish, run_scenarios
    from abeyance.environments.system import all_suites, default_suites
    from abeyance.reporting import github

    chosen, passed = suites or default_suites(), invoked.meta[FOR_PYTEST]
    stops = ["--abeyance-keep-failed"] * keep_failed + ["--pdb"] * pdb
    if baseline and (stops or passed):
        raise InputError("--baseline goes without --keep-failed, --pdb and pytest's options; -k selects scenarios")
    if stops and (workers or 0) > 1:
        raise InputError(f"{'--pdb' if pdb else '--keep-failed'} runs one scenario at a time, so leave out -n")
    typed = [*(["-n", str(workers)] if workers is not None else []), *(["--", *map(scrub, passed)] if passed else [])]
    if workers is None:
        workers = 1 if keyword or stops or wants_terminal(chosen, passed) else WORKERS
    share = [f"{name}={value}" for name, value in (("shard", shard), ("durations", durations)) if value is not None]
    selection = [*chosen, "-k", keyword, f"-n{workers}", *(f"--{each}" for each in share)]
    other = choose_baseline(baseline, settings, selection) if baseline else None
    options = ["-v" if verbose else "-q", "-k", keyword, *(f"--abeyance-{each}" for each in share), *stops, *passed]
    with github.inert_log():
        summary, of_pytest = run_scenarios(settings, chosen, workers, options, provisional=bool(other), typed=typed)
        if summary.results and not suites and (others := [name for name in all_suites() if name not in chosen]):
            say("not included: " + ", ".join(f"`abeyance run {name}`" for name in others))
        ending = summary.ending(of_pytest)
        answer = compare(summary, ending, other, baseline or [], workers) if other else ending.answer()
        announce(answer)
    finish(answer)
