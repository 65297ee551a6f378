"""Starting pytest the same way from a checkout and from a wheel, whatever the user's own pytest set-up is."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from abeyance import paths
from abeyance.cli.console import complain, say
from abeyance.errors import InputError, unknown

if TYPE_CHECKING:
    import pytest

    from abeyance.plugin.summary import Summary
    from abeyance.reporting.answer import Conclusion


class _Observer:
    """Keeps hold of pytest's configuration, in which the plugin leaves the verdicts."""

    def __init__(self, provisional: bool) -> None:
        self.config: pytest.Config | None = None
        self._provisional = provisional

    def pytest_configure(self, config: "pytest.Config") -> None:
        self.config = config

    def pytest_sessionstart(self, session: "pytest.Session") -> None:
        from abeyance.plugin.summary import SUMMARY

        if summary := session.config.stash.get(SUMMARY, None):
            summary.spoken_for, summary.provisional = True, self._provisional


def run_scenarios(
    targets: Sequence[str], arguments: Sequence[str], *, provisional: bool = False
) -> tuple["Summary", int]:
    """Returns the verdicts and pytest's exit status. Exits if pytest did not get as far as a session.

    A `provisional` run does not store a pass, since a baseline has yet to decide.
    """
    import pytest

    of_pytest = launch(targets, arguments, observer := _Observer(provisional))

    from abeyance.plugin.summary import SUMMARY

    summary = observer.config.stash.get(SUMMARY, None) if observer.config else None
    if not summary:
        raise typer.Exit(3 if of_pytest == pytest.ExitCode.INTERNAL_ERROR else 2)
    if of_pytest == pytest.ExitCode.NO_TESTS_COLLECTED:
        complain(f"no scenario of {', '.join(targets)} is selected; `abeyance list` shows them all")
    return summary, of_pytest


def announce(answer: "Conclusion") -> None:
    """A run's last words."""
    for line in (*answer.problems, answer.line):
        say(line)


def all_suites() -> list[str]:
    return sorted(each.name for each in paths.SUITES.iterdir() if any(each.glob("test_*.py")))


def launch(targets: Sequence[str], arguments: Sequence[str], plugin: object) -> int:
    """Run pytest over suites, given by name, and the user's own files. Returns pytest's exit status."""
    import pytest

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
        *(f"-p{name}" for name in ("no:cacheprovider", "xdist.plugin", "allure_pytest.plugin", "abeyance.plugin")),
        "-Wignore::pytest.PytestAssertRewriteWarning",
        *arguments,
    ]
    return pytest.main(command, plugins=[plugin])
