"""Taking the run's folder over: an earlier run's results give way only when there is something to run."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import pytest

from abeyance.environments.builds import supplied_builds
from abeyance.errors import InputError, SetupError
from abeyance.plugin.options import OUT, SETTINGS
from abeyance.reporting import output


class Results:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._out = config, config.stash[OUT]
        self._earlier = bool(output.results_in(self._out))
        self._uncollected = ""
        #: False if nothing ran, and an earlier run's results were left in place.
        self.taken = False
        if self._earlier:
            # A mistake in supplied manifests would otherwise show only in the first scenario's set-up.
            with suppress(SetupError):
                supplied_builds(config.stash[SETTINGS])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not session.testsfailed or self._config.option.continue_on_collection_errors:
            self._start([each.nodeid for each in session.items])
        return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        """xdist hands no test out before this, and goes on whatever could not be collected."""
        if self._earlier and not self.taken and self._uncollected:
            pytest.exit(f"{self._uncollected} could not be collected, so {self._out} is left as it was", returncode=2)
        self._start(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and not self._config.option.continue_on_collection_errors:
            self._uncollected = report.nodeid

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        if not (self.taken or self._earlier):
            self._take([])  # There is nothing to lose, and the reports say why nothing ran.
        junit = Path(self._config.option.xmlpath).absolute()
        try:
            with _untouched(junit) if not self.taken and junit.parent == self._out else nullcontext():
                return (yield)
        finally:
            if self.taken:
                output.seal(self._out)

    def _start(self, ids: Sequence[str]) -> None:
        if ids and not self.taken:
            try:
                self._take(ids)
            except InputError as error:
                self._earlier = True
                raise pytest.UsageError(str(error)) from None

    def _take(self, ids: Sequence[str]) -> None:
        output.prepare(self._out, map(output.history_path, ids))
        self.taken = True


@contextmanager
def _untouched(file: Path) -> Iterator[None]:
    """pytest writes its JUnit file whether or not anything ran."""
    aside = file.rename(file.with_name(f".{file.name}.earlier")) if file.exists() else None
    try:
        yield
    finally:
        aside.replace(file) if aside else file.unlink(missing_ok=True)
