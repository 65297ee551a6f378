"""A cell's folder: what it has shown so far, and whether it has to be run."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from abeyance.artifacts import Source
from abeyance.cli.matrix import Cell
from abeyance.errors import InputError
from abeyance.judge import Verdict
from abeyance.reporting import Result, output, tally
from abeyance.reporting.conformance import FILE, Report, read_conformance
from abeyance.reporting.ownership import STAMP
from abeyance.reporting.result import BROKEN

#: Holds the digest of what the cell's results are results of. Its presence says that the folder is ours.
_INPUTS = ".inputs"
_EARLIER = "unfinished"


@dataclass(frozen=True)
class Standing:
    status: int = 3
    word: str = "not started"
    #: Whether running it again could add nothing.
    finished: bool = False
    scenarios: str = ""
    reasons: list[str] = field(default_factory=list)
    #: The versions of Kubernetes that it ran on.
    kubernetes: str = ""


class CellFolder:
    def __init__(self, out: Path, cell: Cell, digest: str) -> None:
        """`digest` is that of the cell's present inputs; results of any others count for nothing."""
        self.path, self._cell, self._digest = out / cell.name, cell, digest

    def standing(self) -> Standing:
        if not self._current():
            return Standing()
        report = _read(self.path)
        results = report.scenarios if report else []
        earlier = filter(None, map(_read, sorted(self.path.glob(f"{_EARLIER}-*"))))
        seen_before = [each for attempt in earlier for each in attempt.scenarios if each.verdict in BROKEN]
        reasons = _reasons([each for each in results if each.verdict != Verdict.PASSED])
        reasons += [f"in an unfinished attempt, {each}" for each in _reasons(seen_before) if each not in reasons]
        doubts = list(self._doubts(report))
        sound = not doubts and all(each.verdict != Verdict.INCONCLUSIVE for each in results)
        if seen_before or any(each.verdict in BROKEN for each in results):
            status, word = 1, "does not conform"
        elif not (sound and report):
            status, word = 3, "inconclusive"
        elif not report.answer.status and report.suites[self._cell.suite][self._cell.profile]["result"] == "success":
            status, word = 0, "conforms"
        else:
            status, word = 3, "incomplete"
        versions = {cluster["kubernetes"].removeprefix("v") for each in results for cluster in each.clusters.values()}
        scenarios = tally(each.verdict for each in results)
        return Standing(status, word, sound, scenarios, doubts + reasons, ", ".join(sorted(versions)))

    def begin(self) -> None:
        """Make way for a run. What an unfinished one found broken is kept: running again never turns it green."""
        if self.path.exists() and any(self.path.iterdir()) and not (self.path / _INPUTS).exists():
            raise InputError(f"{self.path}: it holds files that this qualification did not write; name another --out")
        output.check(self.path, output.OF_RUN)
        attempts = sorted(self.path.glob(f"{_EARLIER}-*/"))
        if not self._current():
            for folder in attempts:
                output.check(folder, [FILE])
            for folder in (*attempts, self.path):
                output.clear(folder)
                with suppress(OSError):  # It holds someone else's files.
                    folder.rmdir()
        elif (report := _read(self.path)) and any(each.verdict in BROKEN for each in report.scenarios):
            aside = next(each for n in count(1) if not (each := self.path / f"{_EARLIER}-{n}").exists())
            for each in (*output.results_in(self.path), self.path / STAMP):
                os.renames(each, aside / each.relative_to(self.path))
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / _INPUTS).write_text(self._digest)

    def _current(self) -> bool:
        return (self.path / _INPUTS).exists() and (self.path / _INPUTS).read_text() == self._digest

    def _doubts(self, report: Report | None) -> Iterator[str]:
        cell = self._cell
        if not (report and report.complete):
            yield "the run ended before every scenario had a verdict"
            return
        yield from report.answer.problems
        if cell.profile not in report.suites.get(cell.suite, {}):
            yield f"the suite has no {cell.profile} scenario"
        # A node image or someone's own cluster can hold other versions than the matrix names.
        found = set()
        for each in report.scenarios:
            for cluster in (each.upgraded or each.clusters).values():
                found.add(("Kubernetes", cluster["kubernetes"], f"v{cell.kubernetes}" if cell.kubernetes else None))
                for name, info in cluster["components"].items():
                    source = Source.parse(name, cell.settings.use)
                    found.add((name, info["version"], None if source.supplied else source.version or source.release))
        for name, ran, wanted in sorted(found, key=str):
            if wanted and not f"{ran}.".startswith(f"{wanted}."):
                yield f"it ran on {name} {ran or 'of no known version'}, not {wanted}"


def _read(folder: Path) -> Report | None:
    return read_conformance(folder) if (folder / FILE).exists() else None


def _reasons(results: list[Result]) -> list[str]:
    counts = Counter((each.verdict, each.headline) for each in results)
    first = {(each.verdict, each.headline): each.name for each in reversed(results)}
    return [
        f"{verdict}: {first[verdict, why]}" + (f" and {number - 1} more" if number > 1 else "") + f": {why}"
        for (verdict, why), number in counts.items()
    ]
