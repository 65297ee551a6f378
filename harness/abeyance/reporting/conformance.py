"""conformance.json: what a run found, and exactly what ran. docs/conformance.schema.json has the format."""

import datetime
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from abeyance.errors import InputError
from abeyance.files import load_json, read_text, validate
from abeyance.history import ClusterInfo
from abeyance.judge import Verdict
from abeyance.reporting.answer import CUT_SHORT, Conclusion, Ending
from abeyance.reporting.comparison import Changed
from abeyance.reporting.output import writing
from abeyance.reporting.result import Result
from abeyance.reporting.shards import Shard

FILE = "conformance.json"
FORMAT = "abeyance-conformance"
VERSION = 1


@dataclass(frozen=True)
class _Stored:
    command: str
    backend: str
    date: str
    #: By suite and profile: its `result` and `counts`.
    suites: dict[str, dict[str, dict[str, Any]]]
    scenarios: list[Result]
    #: Whether every scenario that was selected has a verdict.
    complete: bool = True
    seed: int | None = None
    shard: Shard | None = None
    answer: Conclusion | None = None
    #: What a gate found against its baseline.
    changes: list[Changed] | None = None
    #: Whether it was put together from shards.
    merged: bool = False


@dataclass(frozen=True, kw_only=True)
class Report(_Stored):
    """A conformance.json, read back."""

    answer: Conclusion


def write_conformance(
    path: Path,
    results: Sequence[Result],
    *,
    totals: Mapping[tuple[str, str], int],
    command: str,
    backend: str,
    seed: int | None = None,
    complete: bool = True,
    shard: Shard | None = None,
    answer: Conclusion | None = None,
) -> None:
    """`totals` is how many scenarios each suite and profile has, where all of the suite was collected.

    With no `answer`, it is the one that the results earn under `command`.
    """
    environments: list[Any] = []

    def index(clusters: dict[str, Any]) -> int | None:
        if clusters and clusters not in environments:
            environments.append(clusters)
        return environments.index(clusters) if clusters else None

    scenarios = []
    for result in sorted(results, key=lambda each: each.id):
        fields = asdict(result)
        places = {"environment": index(fields.pop("clusters")), "upgraded": index(fields.pop("upgraded"))}
        scenarios.append(fields | places)
    suites: dict[str, dict[str, Any]] = {}
    for suite, profile in sorted({(each.suite, each.profile) for each in results}):
        counts = Counter(each.verdict for each in results if (each.suite, each.profile) == (suite, profile))
        outcome = _outcome(counts, totals.get((suite, profile)))
        suites.setdefault(suite, {})[profile] = {"result": outcome, "counts": dict(counts)}
        if shard and (suite, profile) in totals:
            suites[suite][profile]["total"] = totals[suite, profile]
    report = {
        "format": FORMAT,
        "version": VERSION,
        "abeyance": version("abeyance"),
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "command": command,
        "backend": backend,
        "seed": seed,
        "complete": complete,
        "answer": _fields(answer or _earned(results, command, complete)),
        "shard": shard and asdict(shard),
        "suites": suites,
        "environments": environments,
        "scenarios": scenarios,
    }
    _write(path, report)


def store_answer(folder: Path, answer: Conclusion, command: str) -> None:
    """Replace the answer and the command of the run in `folder`, as a comparison with a baseline does."""
    amend(folder, command=command, answer=_fields(answer))


def amend(folder: Path, **fields: object) -> None:
    _write(folder / FILE, json.loads(read_text(folder / FILE)) | fields)


def _write(path: Path, report: dict[str, Any]) -> None:
    with writing(path) as file:
        file.write(json.dumps(report, indent=1) + "\n")


def read_conformance(place: Path) -> Report:
    """Read the file, or the one in a run's folder. Raises InputError."""
    path = place / FILE if place.is_dir() else place
    try:
        stored = load_json(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path}: not a {FILE} of Abeyance")
    if stored.get("version") != VERSION:
        raise InputError(f"{path}: its format is version {stored.get('version')!r}, and this Abeyance reads {VERSION}")
    try:
        validate(stored["environments"], list[dict[str, ClusterInfo]], f"{path}: environments")
        scenarios = [_scenario(each, stored["environments"]) for each in stored["scenarios"]]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged: {error!r}") from None
    report = validate(stored | {"scenarios": scenarios}, _Stored, path)
    answer = report.answer
    if not answer or not (report.complete or answer.status):  # What was cut short has not passed.
        answer = _earned(report.scenarios, report.command, report.complete)
    fields: dict[str, Any] = {**vars(report), "answer": answer}
    return Report(**fields)


def _earned(results: Sequence[Result], command: str, complete: bool) -> Conclusion:
    """Where no answer is stored, the command still says how the verdicts were weighed."""
    strict, required = (bool(re.search(rf" --{flag}( |$)", command)) for flag in ("strict", "profile"))
    return Ending(results, command, strict, required, [] if complete else [(3, CUT_SHORT)]).answer()


def _fields(answer: Conclusion) -> dict[str, Any]:
    return {"status": answer.status, "word": answer.word, "totals": answer.totals, "problems": answer.problems}


def _scenario(stored: dict[str, Any], environments: list[Any]) -> dict[str, Any]:
    Verdict(stored["verdict"])
    indexes = {"clusters": stored["environment"], "upgraded": stored.get("upgraded")}
    places: dict[str, Any] = {key: {} if index is None else environments[index] for key, index in indexes.items()}
    return stored | places


def _outcome(counts: Counter[str], total: int | None) -> str:
    if counts[Verdict.FAILED] or counts[Verdict.KNOWN_DEFECT]:
        return "failure"
    return "success" if counts[Verdict.PASSED] == total else "partial"
