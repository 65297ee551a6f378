"""Showing progress: on a terminal one line that keeps changing, and elsewhere plain lines.

Both go to the standard error that the process began with, past pytest's capturing.
"""

import os
import threading
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any

import pytest

from abeyance.plugin.options import OUT
from abeyance.reporting import printable, tally

_EVERY = 0.2
#: CI systems end a job that prints nothing for long.
_LONGEST_SILENCE = 60.0
_BAR = 20
_ERASE = "\r\x1b[K"


def announce(messages: Path, text: str) -> None:
    """Whichever worker sets up has no terminal, so its messages go through a file."""
    with messages.open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")


class Progress:
    """Copies each message of the set-up."""

    def __init__(self, messages: Path, mid_line: Callable[[], bool]) -> None:
        """`mid_line` says whether pytest's row of dots is unfinished."""
        self._mid_line = mid_line
        messages.touch()
        self._messages = messages.open(encoding="utf-8")
        self._terminal = _standard_error()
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
                    start = "\n" if self._mid_line() else _ERASE * _is_live(self._terminal)
                    self._terminal.write(start + "".join(f"abeyance: {line}" for line in lines))


class Counting:
    """Takes the place of pytest's dots for scenarios, in a quiet run such as `abeyance run` makes."""

    def __init__(self, terminal: IO[str]) -> None:
        self._terminal, self._live = terminal, _is_live(terminal)
        self._verdicts: list[str] = []
        self._done = 0
        self._running: list[str] = []
        self._reporting = False
        self._began = self._spoke = time.monotonic()
        self._lock = threading.Lock()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._session, stopping = session, threading.Event()
        thread = threading.Thread(target=self._tick, args=(stopping,), name="counting", daemon=True)
        thread.start()
        try:
            return (yield)
        finally:
            stopping.set()
            thread.join()
            self._write(_ERASE * self._live)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._running = [*self._running, nodeid]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        self._reporting = hasattr(report, "abeyance_silent")
        try:
            yield
        finally:
            self._reporting = False
        if report.when in ("setup", "call"):
            return
        self._done += 1
        self._running = [each for each in self._running if each != report.nodeid]
        if extra := getattr(report, "abeyance", None):
            self._verdicts.append(verdict := extra["result"]["verdict"])
            if not self._live or verdict != "passed":
                self._say(f"{self._count()} {verdict}: {_name(report.nodeid)}")

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        status = yield
        return (status[0], "", "") if self._reporting else status

    def _tick(self, stopping: threading.Event) -> None:
        while not stopping.wait(_EVERY):
            if not (running := ", ".join(map(_name, self._running))):
                continue
            minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
            if self._live:
                filled = min(_BAR, _BAR * self._done // max(1, self._session.testscollected))
                so_far = f"{tally(self._verdicts)}; " if self._verdicts else ""
                line = f"{'━' * filled:─<{_BAR}} {self._count()} {minutes}:{seconds:02} {so_far}running {running}"
                width = os.get_terminal_size(self._terminal.fileno()).columns or 80
                self._write(_ERASE + printable(line)[: width - 1])
            elif time.monotonic() - self._spoke >= _LONGEST_SILENCE:
                self._say(f"{self._count()} after {minutes}:{seconds:02}, still running {running}")

    def _count(self) -> str:
        return f"[{self._done}/{self._session.testscollected}]"

    def _say(self, text: str) -> None:
        self._spoke = time.monotonic()
        self._write(f"{_ERASE * self._live}{printable(text)}\n")

    def _write(self, text: str) -> None:
        with self._lock:
            self._terminal.write(text)
            self._terminal.flush()


def pytest_configure(config: pytest.Config) -> None:
    quiet = getattr(config.option, "verbose", 0) < 0
    if quiet and OUT in config.stash and not hasattr(config, "workerinput"):
        terminal = _standard_error()
        config.add_cleanup(terminal.close)
        config.pluginmanager.register(Counting(terminal))


def _standard_error() -> IO[str]:
    return os.fdopen(os.dup(2), "w", encoding="utf-8", buffering=1)


def _is_live(terminal: IO[str]) -> bool:
    """Some CI systems give a job a terminal, and keep every redrawing in its log."""
    return terminal.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def _name(nodeid: str) -> str:
    return nodeid.partition("::")[2] or nodeid
