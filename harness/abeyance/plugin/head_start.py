"""Starting a suite's clusters while xdist's workers are still importing and collecting."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from abeyance import paths
from abeyance.environments import Environment, Pool
from abeyance.environments.system import default_suites, suite_environment
from abeyance.plugin.options import SETTINGS, SHARE


class HeadStart:
    """A fork, which has nothing to import. Make it before this process has threads."""

    def __init__(self, config: pytest.Config, pool: Pool, run: Path) -> None:
        self._child = None
        if environment := _first_environment(config):
            self._child = multiprocessing.get_context("fork").Process(target=_provide, args=(pool, environment, run))
            self._child.start()

    def stop(self) -> None:
        if self._child:
            self._child.terminate()
            self._child.join()


def _first_environment(config: pytest.Config) -> Environment | None:
    """None unless it is certain without collecting."""
    option = config.option
    if option.keyword or option.markexpr or SHARE in config.stash or not getattr(option, "numprocesses", 0):
        return None
    if sys.platform != "linux" or config.stash[SETTINGS].backend != "local" or not config.args:
        return None
    suites = {paths.SUITES / each: suite_environment(each) for each in default_suites()[:2]}
    return suites.get(Path(config.args[0]).absolute())


def _provide(pool: Pool, environment: Environment, run: Path) -> None:
    tempfile.tempdir = str(run)  # A fork skips `atexit`, where the Kubernetes client removes its files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The first scenario meets the same error, and reports it.
    with suppress(Exception, KeyboardInterrupt):
        pool.anticipate(environment)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
