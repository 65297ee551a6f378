"""Showing set-up's progress. Whichever worker does the work has no terminal, so its messages go through a file."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

_EVERY = 0.2


def announce(messages: Path, text: str) -> None:
    with messages.open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")


class Progress:
    """Copies each message to the standard error that the process began with, past pytest's capturing."""

    def __init__(self, messages: Path, mid_line: Callable[[], bool]) -> None:
        """`mid_line` says whether pytest's row of dots is unfinished."""
        self._mid_line = mid_line
        messages.touch()
        self._messages = messages.open(encoding="utf-8")
        self._terminal = os.fdopen(os.dup(2), "w", encoding="utf-8", buffering=1)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._relay, name="progress", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _relay(self) -> None:
        with self._messages, self._terminal:
            while not self._stopping.wait(_EVERY):
                if lines := self._messages.readlines():
                    self._terminal.write("\n" * self._mid_line() + "".join(f"abeyance: {line}" for line in lines))
