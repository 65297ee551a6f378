"""Progress on a terminal and in a log."""

import io
import threading
from types import SimpleNamespace

import pytest
from rich.console import Console

from abeyance.plugin.progress import _CONSOLE, Counting

NAME = "test_x[bold]:smile:\x1b[2J"


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def write(self, text):
        if "running" in text:
            self.drawn.set()
        return super().write(text)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_name_stays_text(terminal):
    screen = Screen()
    console = Console(file=screen, force_terminal=terminal, highlight=False, _environ={})
    counting = Counting(SimpleNamespace(stash={_CONSOLE: console}))
    loop = counting.pytest_runtestloop(SimpleNamespace(testscollected=2))
    next(loop)
    counting.pytest_runtest_logstart(f"a.py::{NAME}")
    assert not terminal or screen.drawn.wait(10)
    report = SimpleNamespace(when="teardown", nodeid=f"a.py::{NAME}", abeyance={"result": {"verdict": "failed"}})
    list(counting.pytest_runtest_logreport(report))
    list(loop)

    shown = screen.getvalue()
    assert "[1/2] failed: test_x[bold]:smile:\\x1b[2J\n" in shown
    assert "\x1b[2J" not in shown
    assert ("running test_x[bold]:smile:" in shown) == ("\x1b" in shown) == terminal
