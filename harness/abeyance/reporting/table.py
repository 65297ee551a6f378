"""A run's table: a row for each of the user's objects, and a column for each scenario that asks something of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any

from abeyance.judge import Verdict
from abeyance.judge.quantity import parse_quantity
from abeyance.reporting.text import printable

#: From the worst. The empty verdict is that of a cell in which there was nothing to try.
VERDICTS = ("failed", "inconclusive", "known defect", "not run", "passed", "")
_WORDS = {"known defect": "with known defects", "not run": "not tried in full", "": "with nothing to try"}
_WIDTH = 28
_UNKNOWN = (Verdict.INCONCLUSIVE, Verdict.NOT_RUN)


@dataclass(frozen=True)
class Cell:
    #: What its row is: a kind, and a name.
    kind: str
    row: str
    column: str
    #: Where its column stands.
    place: int
    #: Empty where there was nothing to try.
    verdict: str
    lines: list[str]
    #: What the row was shown to have, for comparison with another run: a quantity, or the empty string.
    has: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Shift:
    """What one row gains or loses against a baseline."""

    row: str
    #: "gains", "loses" or "undecided".
    change: str
    what: str

    def __str__(self) -> str:
        return f"{self.row} {'is undecided:' if self.change == 'undecided' else self.change} {self.what}"


class Table:
    def __init__(self, cells: Iterable[Cell]) -> None:
        ordered = sorted(cells, key=lambda each: (each.row, each.place, -_rank(each.verdict)))
        self.kind = ordered[0].kind if ordered else ""
        self.columns = list(dict.fromkeys(each.column for each in sorted(ordered, key=lambda each: each.place)))
        #: By row, then by column. Of a hunt's rounds, the worst.
        self.rows: dict[str, dict[str, Cell]] = {}
        for cell in ordered:
            self.rows.setdefault(cell.row, {})[cell.column] = cell

    def __bool__(self) -> bool:
        return bool(self.rows)

    def grid(self) -> list[list[tuple[str, list[str]]]]:
        """Each row's verdicts and lines, beginning with its name."""
        return [
            [(_worst(cells.values()), [printable(row)]), *(_shown(cells.get(column)) for column in self.columns)]
            for row, cells in self.rows.items()
        ]

    @property
    def totals(self) -> str:
        """A row has passed only if all that there was to try in it has."""
        verdicts = [_worst(cells.values()) for cells in self.rows.values()]
        counts = [f"{verdicts.count(each)} {_WORDS.get(each, each)}" for each in VERDICTS if each in verdicts]
        return f"{self.kind}s: {', '.join(counts)}"

    def text(self) -> str:
        rows = [[[each] for each in (self.kind, *self.columns)]]
        rows += [[name, *(_wrapped(lines) for _, lines in cells)] for (_, name), *cells in self.grid()]
        widths = [max(len(line) for lines in column for line in lines) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join("".join(lines[at : at + 1]).ljust(n) for lines, n in zip(row, widths, strict=True)).rstrip()
            for row in rows
            for at in range(max(map(len, row)))
        )

    def shifts(self, baseline: "Table") -> list[Shift]:
        """Of the columns that both have."""
        columns = [each for each in self.columns if each in baseline.columns]
        found = []
        for row in sorted(self.rows.keys() | baseline.rows.keys()):
            now, before = self.rows.get(row, {}), baseline.rows.get(row, {})
            changes = defaultdict(list)
            for column in columns:
                for change, what in _differences(now.get(column), before.get(column)):
                    changes[change].append(what)
            found += [Shift(row, change, printable("; ".join(whats))) for change, whats in sorted(changes.items())]
        return found


def _differences(now: Cell | None, before: Cell | None) -> Iterator[tuple[str, str]]:
    """What was not tried on one side is neither gained nor lost."""
    ours, theirs = now.has if now else {}, before.has if before else {}
    unknown = [name for name in theirs if name not in ours] if now and now.verdict in _UNKNOWN else []
    if now and unknown:
        yield "undecided", f"{now.column} was tried in the baseline, and not in full here"
    for name in dict.fromkeys([*theirs, *ours]):
        new, old = ours.get(name), theirs.get(name)
        if new == old or name in unknown or (old is None and before and before.verdict in _UNKNOWN):
            continue
        amounts = f": {old or 0} -> {new or 0}" if old or new else ""
        if _size(new) != _size(old):
            yield "gains" if _size(new) > _size(old) else "loses", name + amounts


def _size(amount: str | None) -> float:
    try:
        return 0 if amount is None else float(parse_quantity(amount))
    except ValueError:
        return 1


def _wrapped(lines: list[str]) -> list[str]:
    options: dict[str, Any] = {"subsequent_indent": " ", "break_long_words": False, "break_on_hyphens": False}
    return [part for line in lines for part in wrap(line, _WIDTH, **options)] or [""]


def _rank(verdict: str) -> int:
    return VERDICTS.index(verdict) if verdict in VERDICTS else 0


def _worst(cells: Iterable[Cell]) -> str:
    return min((each.verdict for each in cells), key=_rank)


def _shown(cell: Cell | None) -> tuple[str, list[str]]:
    return (cell.verdict, [printable(each) for each in cell.lines] or ["-"]) if cell else ("", ["-"])
