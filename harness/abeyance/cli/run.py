"""`abeyance run`."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.launch import DEFAULT_SUITES, all_suites, run_scenarios
from abeyance.cli.options import with_settings
from abeyance.errors import Inconclusive
from abeyance.settings import WORKERS, Settings

if TYPE_CHECKING:
    from abeyance.cli.baseline import Baseline
    from abeyance.plugin.summary import Summary
    from abeyance.reporting.answer import Answer, Ending


@with_settings()
def run(
    settings: Settings,
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="SUITE", help=f"A suite or a file of your own. Default: {', '.join(DEFAULT_SUITES)}."),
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
) -> None:
    """Run scenarios against real operators."""
    from abeyance.cli.baseline import choose_baseline
    from abeyance.reporting import github

    if workers is None:
        workers = 1 if keyword else WORKERS
    chosen = suites or DEFAULT_SUITES
    share = [f"{name}={value}" for name, value in (("shard", shard), ("durations", durations)) if value is not None]
    selection = [*chosen, "-k", keyword, f"-n{workers}", *(f"--{each}" for each in share)]
    other = choose_baseline(baseline, settings, selection) if baseline else None
    arguments = [f"-n{workers if workers > 1 else 0}", "-v" if verbose else "-q", "-rN", "--no-header"]
    arguments += ["-k", keyword, *settings.arguments("--abeyance-"), *(f"--abeyance-{each}" for each in share)]
    with github.inert_log():
        summary, of_pytest = run_scenarios(chosen, arguments)
        if summary.results and not suites and (others := [name for name in all_suites() if name not in chosen]):
            say("not included: " + ", ".join(f"`abeyance run {name}`" for name in others))
        ending = summary.ending(of_pytest)
        answer = _compare(summary, ending, other, baseline or []) if other else ending.answer()
    if github.under_actions():
        try:
            github.publish(answer)
        except OSError as error:
            complain(f"could not write the step's summary to {error.filename}: {error.strerror}")
    raise typer.Exit(answer.status)


def _compare(summary: "Summary", ending: "Ending", baseline: "Baseline", given: list[str]) -> "Answer":
    from abeyance.reporting.conformance import store_answer
    from abeyance.reporting.markdown import write_summary

    options = shlex.join(word for each in given for word in ("--baseline", each))
    ending, before = replace(ending, command=f"{ending.command} {options}"), []
    try:
        # With nothing judged here, the baseline has nothing to decide.
        if summary.complete and any(each.violations or each.judged_whole for each in ending.results):
            before = baseline(summary.out)
    except (KeyboardInterrupt, Inconclusive) as error:
        ending = replace(ending, problems=[*ending.problems, (3, str(error) or "the baseline's run was interrupted")])
    answer = ending.answer(before)
    store_answer(summary.out, answer)
    write_summary(summary.out, answer)
    say(f"\ntested:   {answer.facts['Tested']}\nbaseline: {answer.facts['Baseline']}")
    for item in answer.items:
        say(f"{item.label}: {item.result.name}\n  {item.reason}")
    for problem in answer.problems:
        say(problem)
    say(f"{answer.word}: {answer.totals}")
    return answer
