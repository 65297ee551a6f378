"""conformance.json: what a run found, and exactly what ran. docs/reports.md has the format."""

import datetime
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from abeyance.files import replacing
from abeyance.invariants import Verdict
from abeyance.reporting.result import Result

FORMAT = "abeyance-conformance"
VERSION = 1


def write_conformance(
    path: Path, results: Sequence[Result], *, totals: Mapping[tuple[str, str], int], command: str, backend: str
) -> None:
    """`totals` is how many scenarios each suite and profile has, where all of the suite was collected."""
    environments: list[Any] = []
    scenarios = []
    for result in sorted(results, key=lambda each: each.id):
        fields = asdict(result)
        clusters = fields.pop("clusters")
        if clusters and clusters not in environments:
            environments.append(clusters)
        scenarios.append(fields | {"environment": environments.index(clusters) if clusters else None})
    suites: dict[str, dict[str, Any]] = {}
    for suite, profile in sorted({(each.suite, each.profile) for each in results}):
        counts = Counter(each.verdict for each in results if (each.suite, each.profile) == (suite, profile))
        outcome = _outcome(counts, totals.get((suite, profile)))
        suites.setdefault(suite, {})[profile] = {"result": outcome, "counts": dict(counts)}
    report = {
        "format": FORMAT,
        "version": VERSION,
        "abeyance": version("abeyance"),
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "command": command,
        "backend": backend,
        "suites": suites,
        "environments": environments,
        "scenarios": scenarios,
    }
    with replacing(path, mode=0o644) as file:
        file.write(json.dumps(report, indent=1) + "\n")


def _outcome(counts: Counter[str], total: int | None) -> str:
    if counts[Verdict.FAILED] or counts[Verdict.KNOWN_DEFECT]:
        return "failure"
    return "success" if counts[Verdict.PASSED] == total else "partial"
