"""xdist workers on other hosts, which share no files with the controlling process.

The workers of one host share clusters of their own. What each writes travels with its reports.
"""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from abeyance.errors import SetupError
from abeyance.plugin.options import OUT

_FILES = "abeyance_files"


class Sender:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._out = config, config.stash[OUT]
        self._sent: dict[Path, int] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown":
            vars(report)[_FILES] = self._news()
        return report

    @pytest.hookimpl(wrapper=True, trylast=True)  # After the logs are saved, and before xdist sends its last word.
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        yield
        vars(self._config)["workeroutput"][_FILES] = self._news()

    def _news(self) -> dict[str, bytes]:
        written = {each: each.stat().st_mtime_ns for each in self._out.rglob("*") if each.is_file()}
        news = [each for each, when in written.items() if self._sent.get(each) != when]
        self._sent = written
        return {str(each.relative_to(self._out)): each.read_bytes() for each in news}


class Receiver:
    def __init__(self, out: Path) -> None:
        self._out = out.resolve()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._save(vars(report).pop(_FILES, {}))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._save(getattr(node, "workeroutput", {}).pop(_FILES, {}))

    def _save(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            path = (self._out / name).resolve()
            if not path.is_relative_to(self._out):
                raise SetupError(f"a remote worker sent {name}, which is outside {self._out}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
