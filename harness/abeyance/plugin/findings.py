"""A hunt's findings, in the terminal of the controlling process."""

import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from abeyance.plugin.options import EXTENT, OUT, SETTINGS
from abeyance.reporting.hunt import RoundResult, findings


class Findings:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._seed = config, config.stash[SETTINGS].seed
        self._outcomes: list[RoundResult] = []

    def pytest_sessionstart(self) -> None:
        if self._seed is not None:
            print(f"abeyance: shaking from seed {self._seed}", file=sys.stderr, flush=True)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if fields := getattr(report, "abeyance_round", None):
            self._outcomes.append(RoundResult(**fields))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None, None, None]:
        # Each cause is printed once, in place of each round that it stopped.
        counted = [(each, each[:]) for each in (terminalreporter.stats.get(key, []) for key in ("failed", "error"))]
        for reports, _ in counted:
            reports[:] = [each for each in reports if not hasattr(each, "abeyance_round")]
        yield
        for reports, every in counted:
            reports[:] = every
        if self._outcomes:
            out, here = self._config.stash[OUT], Path.cwd()
            terminalreporter.section("hunt")
            terminalreporter.write_line(
                findings(self._outcomes, out.relative_to(here) if out.is_relative_to(here) else out)
            )
            if self._seed is not None:
                terminalreporter.write_line(
                    f"seed: {self._seed}; round N alone is replayed by seed {self._seed} + N - 1"
                )


def pytest_configure(config: pytest.Config) -> None:
    if OUT in config.stash and EXTENT in config.stash and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Findings(config))
