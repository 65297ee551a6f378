"""Showing progress: on a terminal one line that keeps changing, and elsewhere plain lines.

Both go to the standard error that the process began with, past pytest's capturing.
"""

import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from abeyance.reporting import printable, tally
from abeyance.waiting import repeating

_EVERY = 0.2
#: CI systems end a job that prints nothing for long.
_LONGEST_SILENCE = 60.0
_BAR = 20
_CONSOLE = pytest.StashKey[Console]()


def announce(messages: Path, text: str) -> None:
    """Whichever worker sets up has no terminal, so its messages go through a file."""
    with messages.open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")


@contextmanager
def relaying(config: pytest.Config, messages: Path) -> Iterator[None]:
    """Copy each message of the set-up."""
    console = _console(config)

    def copy() -> None:
        if lines := file.readlines():
            has_terminal = config.pluginmanager.has_plugin("terminalreporter")
            amid_dots = has_terminal and config.get_terminal_writer().width_of_current_line > 0
            console.out("\n" * amid_dots + "".join(f"abeyance: {each}" for each in lines), end="")

    messages.touch()
    with messages.open(encoding="utf-8") as file, repeating("progress", _EVERY, copy):
        yield


class Counting:
    """Takes the place of pytest's dots for scenarios, in a quiet run such as `abeyance run` makes."""

    def __init__(self, config: pytest.Config) -> None:
        self._console = console = _console(config)
        self._line = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._verdicts: list[str] = []
        self._done = 0
        self._running: list[str] = []
        self._reporting = False
        #: Whether a debugger has the terminal.
        self._debugging, self._drawing = False, threading.Lock()
        self._began = self._spoke = time.monotonic()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._session = session
        try:
            with repeating("progress", _EVERY, self._tick):
                return (yield)
        finally:
            self._line.stop()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._running, self._debugging = [*self._running, nodeid], False

    def pytest_enter_pdb(self) -> None:
        with self._drawing:
            self._debugging = True
            self._line.stop()

    @pytest.hookimpl(tryfirst=True)
    def pytest_exception_interact(self, node: pytest.Item) -> None:
        if node.config.getoption("usepdb", False):
            self.pytest_enter_pdb()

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
            if not self._console.is_terminal or verdict != "passed":
                self._say(f"{self._count()} {verdict}: {_name(report.nodeid)}")

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        status = yield
        return (status[0], "", "") if self._reporting else status

    def _tick(self) -> None:
        with self._drawing:
            if not self._debugging:
                self._draw()

    def _draw(self) -> None:
        if not (running := ", ".join(map(_name, self._running))):
            return
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        if self._console.is_terminal:
            so_far = f"{tally(self._verdicts)}; " if self._verdicts else ""
            words = printable(f"{self._count()} {minutes}:{seconds:02} {so_far}running {running}")
            row = Table.grid(Column(min_width=_BAR), Column(no_wrap=True, ratio=1), padding=(0, 1), expand=True)
            row.add_row(ProgressBar(self._session.testscollected, self._done, width=_BAR), Text(words))
            self._line.start()
            self._line.update(row, refresh=True)
        elif time.monotonic() - self._spoke >= _LONGEST_SILENCE:
            self._say(f"{self._count()} after {minutes}:{seconds:02}, still running {running}")

    def _count(self) -> str:
        return f"[{self._done}/{self._session.testscollected}]"

    def _say(self, text: str) -> None:
        self._spoke = time.monotonic()
        self._console.out(printable(text))


def _console(config: pytest.Config) -> Console:
    """One for the run, so that each message goes above the line that keeps changing."""
    if _CONSOLE not in config.stash:
        file = os.fdopen(os.dup(2), "w", encoding="utf-8")
        config.add_cleanup(file.close)
        # Some CI systems give a job a terminal, and keep every redrawing in its log.
        live = file.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")
        config.stash[_CONSOLE] = Console(file=file, force_terminal=live, highlight=False)
    return config.stash[_CONSOLE]


def _name(nodeid: str) -> str:
    return nodeid.partition("::")[2] or nodeid
