"""Starting pytest the same way from a checkout and from a wheel, whatever the user's own pytest set-up is."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import pytest
import typer

from abeyance import paths
from abeyance.cli import plugins as ours
from abeyance.cli.console import complain, say
from abeyance.cli.forking import forked_workers
from abeyance.environments.system import all_suites, systems
from abeyance.errors import Inconclusive, InputError, unknown
from abeyance.plugin import pytest_plugins
from abeyance.plugin.summary import SUMMARY, Summary
from abeyance.reporting import github
from abeyance.reporting.answer import Answer, Conclusion
from abeyance.settings import Settings


class _Observer:
    """Keeps hold of the verdicts."""

    def __init__(self, provisional: bool, typed: Sequence[str]) -> None:
        self.summary: Summary | None = None
        self._provisional, self._typed = provisional, typed

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if summary := config.stash.get(SUMMARY, None):  # There is none when pytest only lists or explains.
            summary.spoken_for, summary.provisional, summary.typed = True, self._provisional, self._typed
            self.summary = summary


def run_scenarios(
    settings: Settings,
    targets: Sequence[str],
    workers: int,
    options: Sequence[str],
    *,
    provisional: bool = False,
    typed: Sequence[str] = (),
    plugins: Sequence[object] = (),
) -> tuple[Summary, int]:
    """Returns the verdicts and pytest's exit status. Exits if pytest did not get as far as a session.

    A `provisional` run does not store a pass, since a baseline has yet to decide. `typed` ends the reports' command.
    """
    named = [each for each in systems() if each.name in targets]
    for system in named:
        system.check(settings)
    if set(targets) == {each.name for each in named if each.serial}:
        workers = 1
    workers = workers if workers > 1 else 0
    arguments = [f"-n{workers}", "-rN", "--no-header"]
    arguments += settings.arguments("--abeyance-", without=tuple(settings.declared))
    # A worker reads its options before it loads the extension, so it would not know the extension's.
    arguments += [f"--abeyance-set={name}={value}" for name, value in settings.declared.items()]
    observer = _Observer(provisional, typed)
    of_pytest = launch(targets, [*arguments, *options], observer, *plugins, workers=workers)
    if not observer.summary:
        if of_pytest in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            raise Inconclusive("pytest only listed or explained, so nothing was judged")
        raise typer.Exit(3 if of_pytest == pytest.ExitCode.INTERNAL_ERROR else 2)
    if of_pytest == pytest.ExitCode.NO_TESTS_COLLECTED:
        complain(f"no scenario of {', '.join(targets)} is selected; `abeyance list` shows them all")
    return observer.summary, of_pytest


def announce(answer: Conclusion) -> None:
    """A run's last words."""
    say("\n".join([*answer.problems, answer.line]))


def finish(answer: Answer) -> NoReturn:
    """Tell GitHub Actions, if it is listening, and exit. Call it outside `inert_log`."""
    if github.under_actions():
        try:
            github.publish(answer)
        except OSError as error:
            complain(f"could not write the step's summary to {error.filename}: {error.strerror}")
    raise typer.Exit(answer.status)


def launch(targets: Sequence[str], arguments: Sequence[str], *plugins: object, workers: int = 0) -> int:
    """Run pytest over suites, given by name, and the user's own files. Returns pytest's exit status."""
    suites = all_suites()
    files = [Path(each.partition("::")[0]) for each in targets if each not in suites]
    for file in files:
        if not file.exists():
            raise InputError(f"{file}: no such file" if file.suffix else unknown("suite", str(file), suites))
    own = [file for file in files if not file.absolute().is_relative_to(paths.SUITES)]
    # pytest leaves the file out of the id of a test that is outside its root.
    places = [Path.cwd(), *(each.resolve() for each in files), *([paths.SUITES] if len(own) < len(targets) else [])]
    root = Path(os.path.commonpath(places)) if own else paths.DATA
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    command = [
        *(str(paths.SUITES / each) if each in suites else each for each in targets),
        f"--config-file={Path(__file__).with_name('pytest.ini')}",
        f"--rootdir={root}",
        f"--confcutdir={root if own else paths.SUITES}",
        "--import-mode=importlib",
        "--override-ini=junit_suite_name=abeyance",
        "-pno:cacheprovider",
        f"-p{ours.__name__}",
        "-Wignore::pytest.PytestAssertRewriteWarning",
        *arguments,
    ]
    with forked_workers(workers, [*ours.pytest_plugins, *pytest_plugins]):
        gc.freeze()  # pytest collects garbage several times as it ends, and need not go through what was imported.
        return pytest.main(command, plugins=list(plugins))
