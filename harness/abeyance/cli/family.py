"""A user's program, and every process that it starts."""

import ctypes
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from abeyance import timeouts

_MARK = "ABEYANCE_WATCH"
_PR_SET_CHILD_SUBREAPER = 36
_LOOK_EVERY = 0.05


class Family:
    """The program keeps our terminal, so no process group tells its descendants. They inherit a variable instead.

    On Linux its orphans also become our children, which finds those that have cleared their environment.
    """

    def __init__(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        """Start the program. Raises OSError."""
        self._mark = secrets.token_hex(8)
        self._ours = set(psutil.Process().children(recursive=True))
        _adopt_orphans(True)
        self.head = subprocess.Popen(command, env={**os.environ, **variables, _MARK: self._mark})

    def ends_within(self, seconds: float) -> bool:
        """Whether the program itself does."""
        with suppress(subprocess.TimeoutExpired):
            self.head.wait(seconds)
        return self.head.returncode is not None

    def outlasting(self, seconds: float) -> list[psutil.Process]:
        """Wait for all of them to end, and return those that have not."""
        deadline = time.monotonic() + seconds
        # One that forks and exits during a look is missed by it, so it takes two in a row.
        while (alive := self._alive() or self._alive()) and time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY)
        return alive

    def end(self) -> None:
        """Ask them to end, and kill those that do not."""
        try:
            for process in self._alive():
                with suppress(psutil.Error):
                    process.terminate()
            self.outlasting(timeouts.STOP)
        finally:
            deadline = time.monotonic() + timeouts.STOP
            while (alive := self.outlasting(0)) and time.monotonic() < deadline:
                for process in alive:
                    with suppress(psutil.Error):
                        process.kill()
            self.head.poll()
            _adopt_orphans(False)

    def _alive(self) -> list[psutil.Process]:
        found = set()
        for child in set(psutil.Process().children()) - self._ours:
            with suppress(psutil.Error):
                found |= {child, *child.children(recursive=True)}
        listed = psutil.process_iter(["environ", "name", "status"])
        return [
            each
            for each in listed
            if each.info["status"] != psutil.STATUS_ZOMBIE
            and (each in found or (each.info["environ"] or {}).get(_MARK) == self._mark)
        ]


def _adopt_orphans(on: bool) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(on), 0, 0, 0)
