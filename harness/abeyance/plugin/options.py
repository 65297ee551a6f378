"""Settings as pytest options, and where the run's files go."""

from pathlib import Path

import pytest

from abeyance.environments.checks import check_settings
from abeyance.errors import InputError
from abeyance.reporting import output
from abeyance.scenario.marks import MARKS
from abeyance.settings import Settings

SETTINGS = pytest.StashKey[Settings]()
#: Absent when nothing is going to run, as with --collect-only.
OUT = pytest.StashKey[Path]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("abeyance")
    for name, field in Settings.model_fields.items():
        action = "append" if Settings.repeatable(name) else "store_true" if field.annotation is bool else "store"
        group.addoption(f"--abeyance-{name.replace('_', '-')}", action=action, default=None, help=field.description)


@pytest.hookimpl(tryfirst=True)  # Before the JUnit and Allure plugins read their options.
def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    option = config.option
    try:
        settings = Settings.load({name: getattr(option, f"abeyance_{name}") for name in Settings.model_fields})
        config.stash[SETTINGS] = settings
        check_settings(settings)
        if option.collectonly or option.help or option.showfixtures or option.markers:
            return
        if worker := getattr(config, "workerinput", None):
            out = Path(worker["abeyance_out"])
        else:
            out = output.choose(settings.out).absolute()
            output.prepare(out)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[OUT] = out
    option.xmlpath = option.xmlpath or str(out / "junit.xml")
    if hasattr(option, "allure_report_dir"):
        option.allure_report_dir = option.allure_report_dir or str(out / "allure-results")
    if getattr(option, "maxschedchunk", 0) is None:
        option.maxschedchunk = 1  # Hand scenarios out in order, so that the workers stay in the same group.
