"""Where a scenario is written, for its failures to point at."""

import traceback
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    file: Path
    #: The file's name in a report.
    shown: str
    #: The first line of the scenario's docstring.
    description: str = ""

    def place(self, error: BaseException) -> str:
        """FILE:LINE that the scenario had reached. A claim is recorded before its error has travelled that far."""
        frames = [*traceback.extract_stack(), *traceback.extract_tb((error.__cause__ or error).__traceback__)]
        lines = [each.lineno for each in frames if each.filename == str(self.file)]
        return f"{self.shown}:{lines[-1]}" if lines else ""
