"""Putting the page together.

Nothing from a run is ever markup. It travels as JSON, the scripts set it as text, and the page's own policy forbids any
other script and every request. Each timeline is compressed by itself, and is unpacked only when it is opened.
"""

import base64
import gzip
import hashlib
import html
import json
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
from abeyance.reporting.answer import own_settings
from abeyance.reporting.output import writing
from abeyance.reporting.ownership import PAGE
from abeyance.reporting.page.rows import columns_of, rows_of
from abeyance.reporting.page.timeline import in_order, timeline
from abeyance.reporting.result import Result, table_of
from abeyance.reporting.runs import SavedRun, judge_file, overall
from abeyance.reporting.text import printable

_SCRIPTS = [
    f"{name}.js"
    for name in ("dom", "chart", "timeline", "queues", "detail", "remarks", "history", "list", "scenario", "main")
]
_PNG = b"\x89PNG\r\n\x1a\n"


def write_page(
    runs: Sequence[SavedRun], folder: Path, missing: Sequence[str] = (), baseline: SavedRun | None = None
) -> Path:
    """Write the page into `folder`. `missing` says what the runs lack, which makes it inconclusive at best.

    `baseline` is the report that a gate was given.
    A history that cannot be read costs its scenario the timeline, and no more.
    """
    if folder.is_file():
        raise InputError(f"{folder}: not a folder")
    path = folder / PAGE
    try:
        page = _render(runs, missing, baseline)
        with writing(path) as file:
            file.write(page)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return path


def _render(runs: Sequence[SavedRun], missing: Sequence[str], baseline: SavedRun | None) -> str:
    answer, columns = overall(runs, missing), columns_of(runs, baseline)
    screenshots = {id(run): _screenshots(run) for column in columns for run in column.runs}
    data = {
        "answer": {"status": answer.status, "word": answer.word},
        "missing": missing,
        "table": _table(runs, baseline),
        "columns": [
            {"name": each.name, "baseline": each.baseline, "runs": list(map(_run, each.runs))} for each in columns
        ],
        "scenarios": [
            {
                "change": row.change,
                "reason": row.reason,
                "sides": [
                    _side(run, result) | {"column": n, "screenshots": screenshots[id(run)][Path(result.history).stem]}
                    for n, (run, result) in row.sides.items()
                ],
            }
            for row in rows_of(columns)
        ],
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


def _table(runs: Sequence[SavedRun], baseline: SavedRun | None) -> dict[str, Any] | None:
    """Of one run, or of its shards. Different runs have no table in common."""
    tables = [run for run in runs if any(each.cells for each in run.results)]
    if not tables or not (len(tables) == 1 or all(each.shard for each in tables)):
        return None
    table = table_of(result for run in tables for result in run.results)
    shifts = table.shifts(table_of(baseline.results)) if baseline else []
    heads = [table.kind, *table.columns]
    return {"totals": table.totals, "heads": heads, "rows": table.grid(), "shifts": list(map(str, shifts))}


def _run(run: SavedRun) -> dict[str, Any]:
    versions = sorted({version for result in run.results for version in _versions(result)})
    shown = {key: getattr(run, key) for key in ("command", "backend", "date", "complete")}
    answer = {key: getattr(run.answer, key) for key in ("status", "line", "problems")}
    return shown | answer | {"versions": versions}


def _versions(result: Result) -> Iterator[str]:
    for place, cluster in result.clusters.items():
        yield f"Kubernetes {dig(cluster, 'kubernetes', default='')}"
        for name, before in dig(cluster, "components", default={}).items():
            after = dig(result.upgraded, place, "components", name, default=before)
            builds = [before] if after == before else [before, after]
            yield f"{name} " + " to ".join(dig(each, "version", default="(a supplied build)") for each in builds)
            yield from (f"{name} with {each['settings']}" for each in builds if dig(each, "settings"))


def _side(run: SavedRun, result: Result) -> dict[str, Any]:
    keys = ("id", "suite", "profile", "verdict", "headline", "notices", "account", "judged", "history", "shrunk")
    shown = {key: getattr(result, key) for key in keys}
    if changed := own_settings([result]).get("Changed"):
        shown["notices"] = [*result.notices, f"changed in your settings: {changed}"]
    again = ""
    try:
        history, judgement = _opened(run.folder, result)
        again = printable(history.header.again)  # A cluster's words can end the text, and are no command.
        shown["packed"] = _packed(history, judgement)
    except InputError as error:
        shown["missing"] = str(error).replace(str(run.folder / result.history), result.history)
    except Exception as error:  # An extension's job kinds run here, and may raise anything.
        shown["missing"] = f"{result.history} holds a record that cannot be shown: {error!r}"
    return shown | {"text": result.text.removesuffix(f"\n  again: {again}"), "again": again}


def _opened(folder: Path, result: Result) -> tuple[History, Judgement]:
    path = folder / result.history
    if not result.history:
        raise InputError("no history was kept")
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{result.history} is outside the run's folder")
    # Invariants' violations are not stored, so they are derived again where there were any.
    history, judgement = (read(path), Judgement()) if result.verdict == Verdict.PASSED else judge_file(path)
    if not history.header.options.get("hidden"):  # Its writer hid only what had a suspicious name.
        history = History(history.header, list(map(redactor().record, history.records)))
        judgement = judgement if result.verdict == Verdict.PASSED else judge(history)
    return history, judgement


def _packed(history: History, judgement: Judgement) -> str:
    """JSON Lines: the timeline, then each event's object, which the page parses only when that event is opened."""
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
