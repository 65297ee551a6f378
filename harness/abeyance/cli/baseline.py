"""What `--baseline` names: an earlier report, or other sources to run the same scenarios on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abeyance.backends import backend_named
from abeyance.cli.child import run_child
from abeyance.cli.console import complain
from abeyance.environments.checks import check_settings, check_sources
from abeyance.errors import Inconclusive, InputError
from abeyance.reporting import Result, output
from abeyance.reporting.comparison import Repeats
from abeyance.reporting.conformance import FILE, read_conformance
from abeyance.reporting.runs import SavedRun
from abeyance.reporting.sameness import located
from abeyance.settings import Settings

#: How often each side runs a suspect again.
_ROUNDS = 5


@dataclass(frozen=True)
class Saved:
    """An earlier run's report."""

    run: SavedRun

    def results(self, out: Path) -> list[Result]:
        return self.run.results


@dataclass(frozen=True)
class Sources:
    """Other builds. Their runs go into `out`, the folder of the run that they are for."""

    given: Sequence[str]
    tested: Settings
    settings: Settings
    selection: Sequence[str]

    def results(self, out: Path) -> list[Result]:
        complain(f"running the baseline: {', '.join(self.given)}")
        return _run("the baseline's run", self.settings, output.part(out, "baseline"), self.selection, "run")

    def repeat(self, out: Path, targets: Sequence[str], workers: int) -> Repeats:
        words, sides = [*targets, f"--count={_ROUNDS}", f"-n{workers}"], {}
        for side, settings in (("baseline", self.settings), ("tested", self.tested)):
            complain(f"repeating what seems to have regressed, {_ROUNDS} times: {side}")
            sides[side] = _run(f"the repeat ({side})", settings, output.part(out, "repeats") / side, words, "hunt")
        return Repeats(**sides)


Baseline = Saved | Sources


def choose_baseline(given: Sequence[str], settings: Settings, selection: Sequence[str]) -> Baseline:
    """`selection` is the arguments that chose the scenarios. Raises InputError, before anything has run."""
    reports = [each for each in given if "=" not in each or Path(each).exists()]
    if reports and len(given) > 1:
        raise InputError("--baseline takes one report, or any number of sources such as kueue=v0.17.8")
    if reports:
        return _saved(Path(reports[0]), settings)
    sources = {key.strip(): value.strip() for key, _, value in (each.partition("=") for each in given)}
    if not all([*sources, *sources.values()]):
        raise InputError("--baseline: expected a report, or NAME=VALUE")
    if backend_named(settings.backend).borrowed:
        raise InputError("--baseline: an existing cluster keeps its own operator, so give an earlier run's report")
    check_sources("--baseline", sources)
    other = settings.using(sources)
    check_settings(other)
    return Sources(given, settings, other, selection)


def _run(what: str, settings: Settings, folder: Path, words: Sequence[str], verb: str) -> list[Result]:
    # A report from an earlier use of the folder must not stand in for one that this run fails to write.
    earlier = _written(folder)
    run_child(settings.model_copy(update={"out": folder}), words, verb)
    if _written(folder) in (earlier, None):
        raise Inconclusive(f"{what} wrote no report")
    return read_conformance(folder).scenarios


def _saved(place: Path, settings: Settings) -> Saved:
    report, folder = read_conformance(place), place if place.is_dir() else place.parent
    replaced = [settings.out / FILE, *output.results_in(settings.out)] if settings.out else []
    if (place / FILE if place.is_dir() else place).resolve() in [each.resolve() for each in replaced]:
        raise InputError(f"--baseline {place}: this run would replace it; name another --out")
    results = [located(each, folder) if each.early else each for each in report.scenarios]
    return Saved(SavedRun(folder, results, report.command, report.backend, report.date, stored=report.answer))


def _written(folder: Path) -> int | None:
    return (folder / FILE).stat().st_mtime_ns if (folder / FILE).exists() else None
