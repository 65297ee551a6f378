"""What a run tells GitHub Actions: annotations, and the step's summary."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from abeyance.reporting.answer import Answer, stories
from abeyance.reporting.comparison import Difference
from abeyance.reporting.markdown import markdown
from abeyance.reporting.text import printable

_LEVELS = {0: "notice", 1: "error", 2: "error", 3: "warning"}
#: GitHub shows no more of each level for a step.
_PER_LEVEL = 10


def under_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def inert_log() -> Iterator[None]:
    """The runner obeys lines such as `::error::`. Within this block it does not, whatever a cluster makes us print."""
    token = secrets.token_hex(16) if under_actions() else None
    if token:
        print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        if token:
            print(f"\n::{token}::", flush=True)


def publish(answer: Answer) -> None:
    """Raises OSError if the step's summary cannot be written."""
    print(*annotations(answer), sep="\n", flush=True)
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(file).open("a", encoding="utf-8") as summary:
            summary.write(markdown(answer) + "\n")


def annotations(answer: Answer) -> list[str]:
    """A failure is an error, what is inconclusive a warning, and a fix a notice. The answer itself comes first."""
    notes = [(answer.status, f"Abeyance: {answer.word}", "\n".join([answer.totals, *answer.problems]))]
    for group in answer.groups:
        if group.status or group.label == Difference.FIXED:
            told = [each.text for each in stories(group.items)]
            notes.append((group.status, f"{group.label}: {group.names}", "\n".join([group.reason, *told])))
    lines: list[str] = []
    for status, title, message in notes:
        command = f"::{_LEVELS[status]} "
        if sum(each.startswith(command) for each in lines) < _PER_LEVEL:
            lines.append(f"{command}title={_data(title).replace(':', '%3A').replace(',', '%2C')}::{_data(message)}")
    return lines


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")
