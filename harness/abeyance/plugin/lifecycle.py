"""The run's clusters: pytest's controlling process owns them, and xdist's workers share them through its folder."""

import signal
import threading
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Any

import pytest

from abeyance.environments import Pool, RunFolder
from abeyance.environments.cluster_sets import cluster_sets
from abeyance.errors import full_disk
from abeyance.locks import locked
from abeyance.plugin.options import OUT, SETTINGS
from abeyance.plugin.progress import announce, relaying
from abeyance.plugin.selection import Plan


class Lifecycle:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        worker = getattr(config, "workerinput", None)
        held = ExitStack()
        config.add_cleanup(held.close)
        self.run = _join(worker) if worker else RunFolder.begin()
        held.callback(self.run.leave if worker else self.run.end)
        messages = self.run.folder / "progress.log"
        logs = config.stash[OUT] / "logs"
        cluster_set = worker["abeyance_set"] if worker else 0
        self._announce = lambda text: announce(messages, f"set {cluster_set + 1}: {text}" if cluster_set else text)
        self._groups = self.run.folder / "groups" / str(cluster_set)
        self._sets: Iterator[int] | None = None
        self.pool = Pool(self.run.folder, config.stash[SETTINGS], self._announce, logs, cluster_set)
        if not worker:
            held.enter_context(relaying(config, messages))
        if threading.current_thread() is threading.main_thread():
            # CI systems cancel a job with SIGTERM; treated as Ctrl-C, it still yields the reports.
            held.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        self._group: int | None = None
        self._ticket = ExitStack()

    def await_turn(self, plan: Plan) -> None:
        """Wait until no worker on these clusters is in an earlier group, or they would install in turns."""
        if plan.group == self._group:
            return
        earlier, self._ticket, self._group = self._ticket, ExitStack(), plan.group
        self._ticket.enter_context(locked(self._groups / str(plan.group), "its group", shared=True))
        earlier.close()
        for group in range(plan.group):
            with locked(self._groups / str(group), "the end of earlier scenarios", progress=self._announce):
                pass
        self.pool.retire(plan.layouts_ahead)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec, settings = node.gateway.spec, self._config.stash[SETTINGS]
        host = spec.ssh or spec.vagrant_ssh or (spec.socket or "").rpartition(":")[0] or spec.via or ""
        self._sets = self._sets or cycle(range(cluster_sets(node.workerinput["workercount"], settings)))
        node.workerinput.update(
            abeyance_run=str(self.run.folder),
            abeyance_out=str(self._config.stash[OUT]),
            abeyance_settings=settings.model_dump_json(),
            abeyance_host=host,
            abeyance_set=0 if host else next(self._sets),
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """Allure writes after each scenario, and pytest takes any plugin's error for a bug of its own."""
        try:
            return (yield)
        except OSError as error:
            if remedy := full_disk(error):
                pytest.exit(remedy, returncode=3)
            raise

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        if nextitem is None:
            self._ticket.close()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self._ticket.close()
        self.pool.close()


def _join(worker: dict[str, Any]) -> RunFolder:
    folder = Path(worker["abeyance_run"])
    if host := worker["abeyance_host"]:
        return RunFolder.begin(f"{folder.name}-{zlib.crc32(host.encode()):x}")
    return RunFolder(folder)


LIFECYCLE = pytest.StashKey[Lifecycle]()
