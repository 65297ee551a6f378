"""What `--baseline` names: an earlier report, or other sources to run the same scenarios on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from abeyance.backends import backend
from abeyance.cli.child import run_child
from abeyance.cli.console import complain
from abeyance.environments.checks import check_settings
from abeyance.environments.upgrade import check_sources
from abeyance.errors import Inconclusive, InputError
from abeyance.reporting import Result
from abeyance.reporting.conformance import FILE, read_conformance
from abeyance.settings import Settings

#: Gives the baseline's results. It is told the folder of the run that they are for.
Baseline = Callable[[Path], list[Result]]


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
    if backend(settings.backend).borrowed:
        raise InputError("--baseline: an existing cluster keeps its own operator, so give an earlier run's report")
    check_sources("--baseline", sources)
    other = settings.using(sources)
    check_settings(other)

    def run(out: Path) -> list[Result]:
        complain(f"running the baseline: {', '.join(given)}")
        folder = out / "baseline"
        # A report from an earlier use of the folder must not stand in for one that this run fails to write.
        earlier = _written(folder)
        run_child(other.model_copy(update={"out": folder}), selection)
        if _written(folder) == earlier:
            raise Inconclusive("the baseline's run wrote no report")
        return read_conformance(folder).scenarios

    return run


def _saved(place: Path, settings: Settings) -> Baseline:
    results = read_conformance(place).scenarios
    if settings.out and settings.out.resolve() == (place if place.is_dir() else place.parent).resolve():
        raise InputError(f"--baseline {place}: this run would replace it; name another --out")
    return lambda _: results


def _written(folder: Path) -> int | None:
    return (folder / FILE).stat().st_mtime_ns if (folder / FILE).exists() else None
