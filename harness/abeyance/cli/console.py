"""What commands print. Results go to standard output; progress and errors to standard error."""

from collections.abc import Sequence


def say(text: str) -> None:
    from abeyance.reporting import printable

    print(printable(text), flush=True)


def complain(text: str) -> None:
    from abeyance.reporting import text as wording

    wording.complain(text)


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
