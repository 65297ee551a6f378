"""Putting the page together.

Nothing from a run is ever markup. It travels as JSON, the scripts set it as text, and the page's own policy forbids any
other script and every request. Each timeline is compressed by itself, and is unpacked only when it is opened.
"""

import base64
import gzip
import hashlib
import html
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from abeyance.environments.component import redactor
from abeyance.environments.system import systems
from abeyance.errors import InputError
from abeyance.history import Change, History, dig, read
from abeyance.judge import Judgement, Verdict, judge
from abeyance.reporting.answer import Conclusion, worst
from abeyance.reporting.output import writing
from abeyance.reporting.page.timeline import in_order, timeline
from abeyance.reporting.result import Result
from abeyance.reporting.runs import SavedRun, judge_file
from abeyance.reporting.text import tally

NAME = "index.html"

_SCRIPTS = ("dom.js", "chart.js", "timeline.js", "queues.js", "detail.js", "scenario.js", "main.js")
_PNG = b"\x89PNG\r\n\x1a\n"


def write_page(runs: Sequence[SavedRun], folder: Path, missing: Sequence[str] = ()) -> Path:
    """Write the page into `folder`. `missing` says what the runs lack, which makes it inconclusive at best.

    A history that cannot be read costs its scenario the timeline, and no more.
    """
    if folder.is_file():
        raise InputError(f"{folder}: not a folder")
    path = folder / NAME
    try:
        page = _render(runs, missing)
        with writing(path) as file:
            file.write(page)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return path


def run_names(runs: Sequence[SavedRun]) -> list[str]:
    """What tells the runs' folders apart, and no more of their paths."""
    folders = [each.folder.resolve() for each in runs]
    common = os.path.commonpath([each.parent for each in folders])
    return [str(each.relative_to(common)) for each in folders]


def _render(runs: Sequence[SavedRun], missing: Sequence[str]) -> str:
    answer = _answer(runs, missing)
    data = {
        "answer": {"status": answer.status, "word": answer.word},
        "missing": missing,
        "runs": [_run(run, name) for run, name in zip(runs, run_names(runs), strict=True)],
        "scenarios": [scenario | {"run": number} for number, run in enumerate(runs) for scenario in _scenarios(run)],
    }
    script, style = "\n".join(map(_asset, _SCRIPTS)), _asset("page.css")
    return Template(_asset("page.html")).substitute(
        tally=html.escape(answer.totals),
        data=_json(data).replace("<", r"\u003c"),
        script=script,
        script_digest=_digest(script),
        style=style,
        style_digest=_digest(style),
    )


def _answer(runs: Sequence[SavedRun], missing: Sequence[str]) -> Conclusion:
    answers = [each.answer for each in runs]
    totals = answers[0].totals if len(runs) == 1 else tally(result.verdict for run in runs for result in run.results)
    return Conclusion(worst([*(each.status for each in answers), 3 if missing else 0]), totals, [])


def _run(run: SavedRun, name: str) -> dict[str, Any]:
    versions = sorted({version for result in run.results for version in _versions(result)})
    fields = {key: getattr(run, key) for key in ("command", "backend", "date", "complete")}
    return fields | {"name": name, "versions": versions, "problems": run.answer.problems}


def _versions(result: Result) -> Iterator[str]:
    for cluster in result.clusters.values():
        yield f"Kubernetes {dig(cluster, 'kubernetes', default='')}"
        for name, component in dig(cluster, "components", default={}).items():
            yield f"{name} {dig(component, 'version', default='(a supplied build)')}"


def _scenarios(run: SavedRun) -> Iterator[dict[str, Any]]:
    screenshots = _screenshots(run)
    for result in run.results:
        keys = ("id", "suite", "profile", "verdict", "headline", "text", "notices", "account", "judged")
        shown = {key: getattr(result, key) for key in keys} | {"screenshots": screenshots[Path(result.history).stem]}
        try:
            shown["packed"] = _packed(run.folder, result)
        except InputError as error:
            shown["missing"] = str(error).replace(str(run.folder / result.history), result.history)
        except Exception as error:  # An extension's job kinds run here, and may raise anything.
            shown["missing"] = f"{result.history} holds a record that cannot be shown: {error!r}"
        yield shown


def _packed(folder: Path, result: Result) -> str:
    """JSON Lines: the timeline, then each event's object, which the page parses only when that event is opened."""
    path = folder / result.history
    if not result.history:
        raise InputError("no history was kept")
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{result.history} is outside the run's folder")
    # Invariants' violations are not stored, so they are derived again where there were any.
    history, judgement = (read(path), Judgement()) if result.verdict == Verdict.PASSED else judge_file(path)
    if not history.header.options.get("hidden"):  # Its writer hid only what had a suspicious name.
        history = History(history.header, list(map(redactor().record, history.records)))
        judgement = judge(history)
    records = in_order(history, judgement)
    queues = [queue for system in systems() for queue in system.queues(records)]
    view = timeline(records, judgement) | {"queues": queues, "clusters": list(history.header.clusters)}
    lines = [_json(view), *(_json(each.object) if isinstance(each, Change) else "" for each in records)]
    return _base64(gzip.compress("\n".join(lines).encode(), compresslevel=4, mtime=0))


def _screenshots(run: SavedRun) -> dict[str, list[dict[str, str]]]:
    """By the stem of a history's file: the longest that the picture's name begins with."""
    stems = sorted({Path(each.history).stem for each in run.results if each.history}, key=len, reverse=True)
    found = defaultdict(list)
    for path in sorted((run.folder / "histories").rglob("*.png")):
        stem = next((each for each in stems if path.name.startswith(each)), None)
        if stem and path.is_file() and not path.is_symlink() and (picture := path.read_bytes()).startswith(_PNG):
            found[stem].append({"name": path.name, "png": _base64(picture)})
    return found


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _digest(text: str) -> str:
    return _base64(hashlib.sha256(text.encode()).digest())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
