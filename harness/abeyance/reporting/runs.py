"""Reading back what a run wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from abeyance.errors import InputError
from abeyance.history import History, read
from abeyance.invariants import Judgement, judge
from abeyance.reporting.answer import Conclusion, Ending
from abeyance.reporting.conformance import FILE, read_conformance
from abeyance.reporting.result import Result
from abeyance.reporting.saved_workflow import is_history, read_workflows
from abeyance.reporting.shards import Shard, missing_shards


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
    #: What its conformance.json says, if it has one.
    stored: Conclusion | None = None

    @property
    def answer(self) -> Conclusion:
        return self.stored or Ending(self.results, self.command).answer()


def find_runs(places: Sequence[Path]) -> list[SavedRun]:
    """Each place is a run's folder, a folder with runs somewhere in it, or a folder of histories."""
    folders: dict[Path, Path] = {}
    for place in places:
        if not place.is_dir():
            raise InputError(f"{place}: {'not a folder' if place.exists() else 'no such folder'}")
        marks = [*place.rglob(FILE), *(each for each in place.rglob("histories") if any(each.rglob("*.jsonl")))]
        for folder in sorted({each.parent for each in marks}) or [place]:
            folders.setdefault(folder.resolve(), folder)
    return [read_run(folder) for folder in folders.values()]


def read_run(folder: Path) -> SavedRun:
    """The verdicts that the run gave or, if it gave none, those that its histories earn now."""
    return _reported(folder) if (folder / FILE).exists() else _judged(folder)


def missing_from(runs: Sequence[SavedRun]) -> list[str]:
    """What these runs lack: shards, and histories that cannot be read."""
    shards = missing_shards((each.shard, bool(each.complete)) for each in runs if each.shard)
    return [*shards, *(f"{place} cannot be read" for run in runs for place in run.unreadable)]


def histories_in(folder: Path) -> list[Path]:
    # A run's folder has copies of failing histories among its Allure results.
    return sorted((folder / "histories" if (folder / "histories").is_dir() else folder).rglob("*.jsonl"))


def judge_file(path: Path) -> tuple[History, Judgement]:
    """A history, or a saved Workflow."""
    try:
        history = read(path) if is_history(path) else read_workflows(path)
        return history, judge(history)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: holds a record that cannot be judged: {error!r}") from None


def _reported(folder: Path) -> SavedRun:
    report = read_conformance(folder)
    return SavedRun(
        folder,
        report.scenarios,
        report.command,
        report.backend,
        report.date,
        report.complete,
        report.shard,
        stored=report.answer,
    )


def _judged(folder: Path) -> SavedRun:
    results, headers, unreadable = [], [], {}
    for path in histories_in(folder):
        place = str(path.relative_to(folder))
        try:
            history, judgement = judge_file(path)
        except InputError as error:
            unreadable[place] = str(error)
            continue
        headers.append(history.header)
        results.append(Result.of(judgement, history.header, suite=path.parent.name, profile="", history=place))
    if not results:
        raise InputError("\n".join(unreadable.values()) or f"{folder}: holds no {FILE} and no history (*.jsonl)")
    backends = ", ".join(sorted({each.backend for each in headers}))
    return SavedRun(folder, results, backend=backends, date=headers[0].started, complete=None, unreadable=unreadable)
