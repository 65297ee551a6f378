"""The answer that a qualification's table gives."""

from pathlib import Path

from abeyance.files import read_head
from abeyance.reporting.answer import Conclusion, worst

FILE = "qualification.md"
HEADING = "## Abeyance qualification: "
WORDS = {0: "conforms", 1: "does not conform", 3: "inconclusive"}


def read_qualified(folder: Path) -> Conclusion | None:
    """It says more than the cells' own answers: of cells that were never started, and of known defects."""
    lines = read_head(folder / FILE, 200).splitlines() if (folder / FILE).is_file() else []
    for status, word in WORDS.items():
        if lines[:1] == [HEADING + word]:
            return Conclusion(worst([status]), "".join(lines[2:3]).rstrip("."), [])
    return None
