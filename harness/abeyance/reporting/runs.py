"""Reading back what a run wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from abeyance.environments.system import systems
from abeyance.errors import InputError
from abeyance.files import read_head
from abeyance.history import History, read
from abeyance.history.format import is_history
from abeyance.judge import Judgement, judge
from abeyance.reporting.answer import CUT_SHORT, Conclusion, Ending, worst
from abeyance.reporting.comparison import Changed
from abeyance.reporting.conformance import FILE, Report, read_conformance
from abeyance.reporting.finding import Find, survey
from abeyance.reporting.qualified import read_qualified
from abeyance.reporting.result import Result
from abeyance.reporting.shards import Shard, missing_shards
from abeyance.reporting.text import first_of, tally

_HEAD = 65536


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    results: list[Result]
    command: str = ""
    backend: str = ""
    date: str = ""
    #: Whether every scenario that was selected has a verdict; None if only the histories are left to tell.
    complete: bool | None = True
    shard: Shard | None = None
    #: The histories that have no result, by their place in the folder, and why.
    unreadable: dict[str, str] = field(default_factory=dict)
    #: The answer that it gave, if it gave one.
    stored: Conclusion | None = None
    #: Whether it was killed before it could answer.
    killed: bool = False
    #: What it found against its baseline, if it was a gate.
    changes: list[Changed] | None = None

    @property
    def answer(self) -> Conclusion:
        problems = [(3, CUT_SHORT)] if self.killed else []
        return self.stored or Ending(self.results, self.command, problems=problems).answer()


def find_runs(places: Sequence[Path]) -> list[SavedRun]:
    """Each place is a run's folder, a folder of histories, or a folder with any of those somewhere in it."""
    return runs_of(survey(places))


def runs_of(finds: Sequence[Find]) -> list[SavedRun]:
    """The verdicts that runs gave, and those that all other histories earn now."""
    for find in finds:
        if damage := find.unreadable.get(find.folder / FILE):
            raise InputError(damage)
    runs = [run for find in finds for run in (*_answered(find), *_judged(find))]
    if not any(each.stored or each.results or each.killed for each in runs):
        raise InputError("\n".join(cause for each in runs for cause in each.unreadable.values()))
    return runs


def read_run(folder: Path) -> SavedRun:
    """The run that has written its conformance.json in `folder`."""
    return _reported(folder, read_conformance(folder))


def overall(runs: Sequence[SavedRun], missing: Sequence[str] = ()) -> Conclusion:
    """The worst of their answers. Whatever is `missing` makes it inconclusive at best."""
    answers = [each.answer for each in runs]
    totals = answers[0].totals if len(runs) == 1 else tally(result.verdict for run in runs for result in run.results)
    return Conclusion(worst([*(each.status for each in answers), 3 if missing else 0]), totals, [])


def missing_from(runs: Sequence[SavedRun]) -> list[str]:
    """What these runs lack: shards, and histories that cannot be read."""
    shards = missing_shards((each.shard, bool(each.complete)) for each in runs if each.shard)
    return [*shards, *(f"{place} cannot be read" for run in runs for place in run.unreadable)]


def ignored_in(finds: Sequence[Find]) -> list[str]:
    """A sentence on the files that were not judged, if there are any."""
    names = [str(path) for each in finds for path in each.ignored]
    return [f"not judged, being no history and no Workflow: {first_of(names)}"] if names else []


def history_of(folder: Path, result: Result) -> Path | None:
    """Where the run's history of that scenario is now, compressed or not; else where it should be."""
    path, packed = folder / result.history, folder / f"{result.history}.gz"
    return None if not result.history else packed if packed.exists() and not path.exists() else path


def judge_file(path: Path) -> tuple[History, Judgement]:
    """A history, or a saved Workflow."""
    try:
        if not read_head(path, _HEAD).strip():
            raise InputError("nothing came on standard input" if str(path) == "-" else f"{path}: the file is empty")
        saved = () if is_history(path) else (each.read_saved(path) for each in systems())
        history = next(filter(None, saved), None) or read(path)
        return history, judge(history)
    except (KeyError, TypeError, ValueError, AttributeError) as error:  # Never an invariant's: those are doubts.
        raise InputError(f"{path}: holds a record that cannot be judged: {error!r}") from None


def _reported(folder: Path, report: Report) -> SavedRun:
    results = [
        replace(each, history=f"{each.history}.gz")
        if history_of(folder, each) == folder / f"{each.history}.gz"
        else each
        for each in report.scenarios
    ]
    facts = report.command, report.backend, report.date, report.complete, report.shard
    return SavedRun(folder, results, *facts, stored=report.answer, changes=report.changes)


def _answered(find: Find) -> Iterator[SavedRun]:
    if find.report:
        yield _reported(find.folder, find.report)
    if qualified := read_qualified(find.folder):
        yield SavedRun(find.folder, [], "abeyance qualify", stored=qualified)


def _judged(find: Find) -> Iterator[SavedRun]:
    folder, results, headers = find.folder, [], []
    unreadable = {str(path.relative_to(folder)): cause for path, cause in find.unreadable.items()}
    reported = {history_of(folder, each) for each in find.report.scenarios} if find.report else set()
    for path in (each for each in find.files if each not in reported):
        place = str(path.relative_to(folder))
        try:
            history, judgement = judge_file(path)
        except InputError as error:
            unreadable[place] = str(error)
            continue
        headers.append(history.header)
        results.append(Result.of(judgement, history.header, suite=path.parent.name, profile="", history=place))
    if (killed := find.killed) or results or unreadable:
        backends = ", ".join(sorted({each.backend for each in headers}))
        date = headers[0].started if headers else ""
        yield SavedRun(folder, results, "", backends, date, complete=None, unreadable=unreadable, killed=killed)
