"""Reading back what a run wrote."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from abeyance.errors import InputError
from abeyance.files import read_text, validate
from abeyance.history import History, read
from abeyance.invariants import Judgement, Verdict, judge
from abeyance.reporting.conformance import FORMAT, VERSION
from abeyance.reporting.result import Result

_REPORT = "conformance.json"


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    results: list[Result]
    command: str = ""
    backend: str = ""
    date: str = ""
    #: Whether every scenario that was selected has a verdict; None if only the histories are left to tell.
    complete: bool | None = True


class _Scenario(BaseModel):
    id: str
    suite: str
    profile: str
    verdict: Verdict
    headline: str = ""
    text: str = ""
    defects: list[str] = []
    notices: list[str] = []
    judged: dict[str, int] = {}
    history: str = ""
    environment: int | None = None


class _Report(BaseModel):
    command: str
    backend: str
    date: str
    complete: bool = True
    environments: list[dict[str, Any]]
    scenarios: list[_Scenario]


def find_runs(places: Sequence[Path]) -> list[SavedRun]:
    """Each place is a run's folder, a folder with runs somewhere in it, or a folder of histories."""
    folders: dict[Path, Path] = {}
    for place in places:
        if not place.is_dir():
            raise InputError(f"{place}: {'not a folder' if place.exists() else 'no such folder'}")
        marks = [*place.rglob(_REPORT), *(each for each in place.rglob("histories") if any(each.rglob("*.jsonl")))]
        for folder in sorted({each.parent for each in marks}) or [place]:
            folders.setdefault(folder.resolve(), folder)
    return [read_run(folder) for folder in folders.values()]


def read_run(folder: Path) -> SavedRun:
    """The verdicts that the run gave or, if it gave none, those that its histories earn now."""
    return _reported(folder) if (folder / _REPORT).exists() else _judged(folder)


def histories_in(folder: Path) -> list[Path]:
    # A run's folder has copies of failing histories among its Allure results.
    return sorted((folder / "histories" if (folder / "histories").is_dir() else folder).rglob("*.jsonl"))


def judge_file(path: Path) -> tuple[History, Judgement]:
    history = read(path)
    try:
        return history, judge(history)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: holds a record that cannot be judged: {error!r}") from None


def _reported(folder: Path) -> SavedRun:
    path = folder / _REPORT
    try:
        data = json.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or (data.get("format"), data.get("version")) != (FORMAT, VERSION):
        raise InputError(f"{path}: not an Abeyance report of format {VERSION}")
    report = validate(data, _Report, path)
    environments: dict[int | None, dict[str, Any]] = dict(enumerate(report.environments))
    results = [
        Result(**each.model_dump(exclude={"environment"}), clusters=environments.get(each.environment, {}))
        for each in report.scenarios
    ]
    return SavedRun(folder, results, report.command, report.backend, report.date, report.complete)


def _judged(folder: Path) -> SavedRun:
    results, headers = [], []
    for path in histories_in(folder):
        history, judgement = judge_file(path)
        headers.append(history.header)
        place = str(path.relative_to(folder))
        results.append(Result.of(judgement, history.header, suite=path.parent.name, profile="", history=place))
    if not results:
        raise InputError(f"{folder}: holds no {_REPORT} and no history (*.jsonl)")
    return SavedRun(folder, results, backend=headers[0].backend, date=headers[0].started, complete=None)
