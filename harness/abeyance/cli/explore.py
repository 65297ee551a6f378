"""`abeyance explore`."""

import json
import secrets
from dataclasses import replace
from typing import Annotated

import typer

from abeyance.cli.console import complain, say
from abeyance.cli.options import with_settings
from abeyance.errors import InputError
from abeyance.settings import WORKERS, Settings

_COUNT = 100
#: pytest must know its tests beforehand.
_MOST = 100_000


@with_settings(without=("seed", "profile", "upgrade_from"))
def explore(
    settings: Settings,
    suite: Annotated[str, typer.Argument(metavar="SUITE", help="What to explore. Default: {suite}.")] = "",
    count: Annotated[
        str | None, typer.Option(metavar="N", help=f"How many programs. Default: {_COUNT}, unless --time is given.")
    ] = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="Start no program after this long: 90s, 10m, 2h.")
    ] = None,
    until_failure: Annotated[bool, typer.Option("--until-failure", help="Start no program after one fails.")] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="S", help="The same seed gives the same programs. Default: a new one.")
    ] = None,
    only: Annotated[str, typer.Option(metavar="N,N", help="Only the seed's programs with these numbers.")] = "",
    shake: Annotated[bool, typer.Option("--shake", help="Perturb the operators too, from the same seed.")] = False,
    shrink: Annotated[str, typer.Option(metavar="TIME", help="Shrink each cause for this long; 0 for none.")] = "2m",
    show: Annotated[bool, typer.Option("--show", help="Print the programs as scenarios, and run none.")] = False,
    workers: Annotated[
        int | None,
        typer.Option("-n", min=0, metavar="N", help=f"How many at once. Default: {WORKERS} on each set of clusters."),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="REPORT|NAME=VALUE", help="Fail only on what is worse, as for `run`: kueue=v0.17.8."),
    ] = None,
) -> None:
    """Run generated programs, and shrink those that fail."""
    from abeyance.backends import Topology
    from abeyance.cli.baseline import Sources, choose_baseline
    from abeyance.cli.gate import compare
    from abeyance.cli.launch import announce, finish, run_scenarios
    from abeyance.environments.cluster_sets import cluster_sets
    from abeyance.environments.system import default_suites
    from abeyance.explore.series import Series
    from abeyance.explore.writing import as_module
    from abeyance.judge import Verdict
    from abeyance.plugin.exploring import Exploration
    from abeyance.plugin.extent import Extent, seconds_in
    from abeyance.plugin.programs import FILE
    from abeyance.reporting import github

    extent = Extent.parse(count, time, until_failure)
    shrink_for = 0.0 if shrink == "0" else seconds_in("--shrink", shrink)
    if only and seed is None:
        raise InputError("--only picks among the programs of one seed, so it needs --seed")
    if (only and (count or time)) or (show and time):
        raise InputError("--only and --show take no --time, and --only no --count")
    if (extent.count or 0) > _MOST:
        raise InputError(f"--count {count}: at most {_MOST}")
    series = Series.of(suite or default_suites()[0], secrets.randbelow(1_000_000) if seed is None else seed, settings)
    if workers is None:
        # A program mostly waits for rest, so those on one cluster leave even two cores half idle.
        single = len(Topology.load(series.setup(1)[1].environment.topology, settings.topology).clusters) == 1
        workers = WORKERS * (cluster_sets(2 * WORKERS, settings) if single else 1)
    wanted = extent.count or (None if extent.seconds else _COUNT)
    numbers = _numbers(only) if only else series.numbers(wanted, extent.seconds, max(workers, 1))[:_MOST]

    plain = settings.model_copy(update={"seed": None, "profile": None})
    ends = ["--only", only] if only else ["--time", time] if time else []
    ends += ["--count", str(wanted)] if wanted and not only else []
    ends += ["--until-failure"] * until_failure + ["--shake"] * shake
    command = plain.command("explore", series.suite, "--seed", str(series.seed), *ends)
    if show:
        programs = {f"test_{series.id(each)}".replace("-", "_"): series.program(each) for each in numbers}
        say(as_module(programs, f"Generated programs, as they were printed by\n{command} --show").rstrip())
        return

    settings = plain.model_copy(update={"seed": series.seed}) if shake else plain
    other = choose_baseline(baseline, settings, ()) if baseline else None
    complain(f"exploring {series.suite} from seed {series.seed}")
    options = ["-q", "-oconsole_output_style=classic", *replace(extent, count=len(numbers)).arguments()]
    options.append(f"--abeyance-programs={json.dumps([series.suite, series.seed, numbers])}")
    exploration, workers = Exploration(series, command, workers, shrink_for), min(workers, len(numbers))
    with github.inert_log():
        summary, of_pytest = run_scenarios(
            settings, [str(FILE)], workers, options, provisional=bool(other), plugins=[exploration]
        )
        ending = summary.ending(of_pytest)
        if isinstance(other, Sources):  # What passed here cannot be worse than there.
            doubted = [each for each in summary.results if each.verdict != Verdict.PASSED] or summary.results[:1]
            other = replace(other, selection=[*map(summary.target, doubted), f"-n{min(workers, len(doubted))}"])
        answer = compare(summary, ending, other, baseline or [], workers) if other else ending.answer()
        announce(answer)
    finish(answer)


def _numbers(only: str) -> list[int]:
    words = [each.strip() for each in only.split(",")]
    if not all(each.isdecimal() and int(each) for each in words):
        raise InputError(f"--only {only}: expected the numbers of programs, such as 7 or 3,12")
    return sorted(set(map(int, words)))
