"""summary.md: a run's answer, to paste into a pull request.

Whatever comes from a cluster or a user goes into a code span or a fence, where neither HTML, links nor mentions work.
"""

import re
from itertools import groupby
from pathlib import Path

from abeyance.reporting.answer import Answer, stories
from abeyance.reporting.output import writing
from abeyance.reporting.result import Result
from abeyance.reporting.table import Table
from abeyance.reporting.text import printable

FILE = "summary.md"
#: GitHub takes 65,536 characters in a comment.
_ROOM = 60_000
_LINE = 600
_MEANING = {2: "The input is wrong.", 3: "This run could not tell whether the change is sound."}


def write_summary(folder: Path, answer: Answer) -> None:
    with writing(folder / FILE) as file:
        file.write(markdown(answer))


def markdown(answer: Answer) -> str:
    parts = [f"## Abeyance: {answer.word}", f"{_MEANING.get(answer.status, '')} {answer.totals}.".strip()]
    parts += [code(each) for each in answer.problems]
    parts.append("\n".join(f"- {caption}: {code(text)}" for caption, text in answer.facts.items()))
    for label, groups in groupby(answer.groups, key=lambda each: each.label):
        parts.append(f"### {label.capitalize()}")
        for group in groups:
            parts.append(f"- {', '.join(code(each.result.name) for each in group.items)}: {code(group.reason)}")
    if answer.shifts:
        parts += ["### Gains and losses", *(f"- {code(str(each))}" for each in answer.shifts)]
    if told := stories(answer.items):
        parts += ["### Evidence", *map(_story, told)]
    if answer.table:
        parts += [f"### {answer.table.kind}s", *_table(answer.table)]
    text = ""
    for part in parts:
        if len(text) + len(part) > _ROOM:
            return f"{text}\nThe rest is in `conformance.json`.\n"
        tight = part.startswith(("- ", "| ")) and text.rstrip("\n").rpartition("\n")[2].startswith(part[:2])
        text += ("\n" if text and not tight else "") + f"{part}\n"
    return text


def code(text: str) -> str:
    """One line of text as a code span."""
    line = " ".join(printable(text).split())
    line = line if len(line) <= _LINE else f"{line[:_LINE]}..."
    ticks = _ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def _table(table: Table) -> list[str]:
    """What is not well comes first, since a long table is cut."""
    grid = sorted(table.grid(), key=lambda row: row[0][0] == "passed")
    # A table's bars count even within a code span.
    rows = [["<br>".join(code(line).replace("|", "\u00a6") for line in lines) for _, lines in row] for row in grid]
    heads = [table.kind, *table.columns]
    return [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows)]


def _story(result: Result) -> str:
    text = printable(f"{result.id}\n{result.text}")
    fence = _ticks(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
