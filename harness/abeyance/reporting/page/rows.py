"""The list of scenarios: one row for each, with a side for each run that has it, and how the sides differ."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from abeyance.errors import InputError
from abeyance.reporting.comparison import compare, identity
from abeyance.reporting.result import Result
from abeyance.reporting.runs import SavedRun, read_run
from abeyance.reporting.sameness import located

#: For verdicts that are not the same, where neither can be called the regression.
DIFFERS = "differs"


@dataclass(frozen=True)
class Column:
    """A run, or all the shards of one."""

    name: str
    runs: list[SavedRun]
    #: A gate's baseline has no part in the page's answer.
    baseline: bool = False


@dataclass
class Row:
    #: By the number of their column.
    sides: dict[int, tuple[SavedRun, Result]] = field(default_factory=dict)
    change: str = ""
    reason: str = ""


def run_names(runs: Sequence[SavedRun]) -> list[str]:
    """What tells the runs' folders apart, and no more of their paths."""
    folders = [each.folder.resolve() for each in runs]
    common = os.path.commonpath([each.parent for each in folders])
    return [str(each.relative_to(common)) for each in folders]


def columns_of(runs: Sequence[SavedRun], baseline: SavedRun | None = None) -> list[Column]:
    """In the order given. A gate that has the page to itself comes after its baseline."""
    groups: dict[object, dict[int, SavedRun]] = {}
    for number, run in enumerate(runs):
        groups.setdefault(run.shard.plan if run.shard else number, {})[number] = run
    names = run_names(runs)
    columns = [Column(" + ".join(names[n] for n in group), list(group.values())) for group in groups.values()]
    theirs = [baseline] if baseline else list(filter(None, map(_own_baseline, runs)))
    if theirs and len(columns) == 1:
        return [Column("baseline", theirs, baseline=True), Column("tested", list(runs))]
    return columns


def _own_baseline(run: SavedRun) -> SavedRun | None:
    """The one that a gate ran itself. A report that it was given lies elsewhere, and is not looked for."""
    if any(option == "--baseline" and "=" in value for option, value in pairwise(run.command.split())):
        with suppress(InputError):  # A gate can end before its baseline does.
            return read_run(run.folder / "baseline")
    return None


def rows_of(columns: Sequence[Column]) -> list[Row]:
    own = [each for each in columns if not each.baseline]
    rows = [row for row in _paired(columns) if not all(columns[n].baseline for n in row.sides)]
    decided = {each.scenario: each for column in own for run in column.runs for each in run.changes or ()}
    for row in rows:
        *_, (run, result) = sides = list(row.sides.values())
        if len(own) == 1 and run.changes is not None:  # The gate has weighed its repeats too.
            if result.id in decided:
                row.change, row.reason = decided[result.id].change, decided[result.id].reason
        elif len(sides) == len(columns) == 2:
            before, now = (_comparable(*each) for each in sides)
            for finding in compare([now], [replace(before, id=now.id, suite=now.suite)]):
                row.change, row.reason = finding.change, finding.reason
        if not row.change and len({(each.verdict, *each.defects) for _, each in sides}) > 1:
            row.change = DIFFERS
    return rows


def _comparable(run: SavedRun, result: Result) -> Result:
    return located(result, run.folder) if result.early or not run.stored else result


def _paired(columns: Sequence[Column]) -> list[Row]:
    """By id; else by suite, file and name, since the folders in an id depend on what else was run."""
    sides = [[(run, result) for run in column.runs for result in run.results] for column in columns]
    spread = Counter(id_ for each in sides for id_ in {result.id for _, result in each})
    rows: dict[object, Row] = {}
    for number, own in enumerate(sides):
        alike, taken = Counter(identity(result) for _, result in own), Counter[object]()
        for run, result in own:
            key = result.id if spread[result.id] > 1 or alike[identity(result)] > 1 else identity(result)
            taken[key] += 1
            rows.setdefault((key, taken[key]), Row()).sides[number] = run, result
    return list(rows.values())
