"""Reading the options, and registering the plugins that this process needs for them."""

import pytest

from abeyance.errors import InputError, SetupError, bad_path
from abeyance.plugin.hunt import Rounds
from abeyance.plugin.lifecycle import LIFECYCLE, Lifecycle
from abeyance.plugin.options import EXTENT, OUT, choose_out, read_options
from abeyance.plugin.progress import Counting
from abeyance.plugin.remote import Receiver, Sender
from abeyance.plugin.results import Results
from abeyance.plugin.summary import SUMMARY, Summary
from abeyance.scenario.marks import MARKS


@pytest.hookimpl(tryfirst=True)  # Before the JUnit and Allure plugins read their options.
def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    option = config.option
    try:
        read_options(config)
        if not (option.collectonly or option.help or option.showfixtures or option.markers):
            choose_out(config)
            _register(config)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    except OSError as error:
        if mistake := bad_path(error):
            raise pytest.UsageError(mistake) from None
        raise
    except SetupError as error:
        pytest.exit(str(error), returncode=3)


def _register(config: pytest.Config) -> None:
    register = config.pluginmanager.register
    if not (worker := getattr(config, "workerinput", None)):
        register(results := Results(config))
        register(config.stash.setdefault(SUMMARY, Summary(config, results)))
        register(Receiver(config.stash[OUT]))
        if getattr(config.option, "verbose", 0) < 0:
            register(Counting(config))
    elif worker["abeyance_host"]:
        register(Sender(config))
    register(config.stash.setdefault(LIFECYCLE, Lifecycle(config)))
    if EXTENT in config.stash:
        register(Rounds(config))
