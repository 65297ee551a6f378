"""A server that outlives the process that started it, and that any process can find again by its folder."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import psutil

from abeyance import timeouts
from abeyance.artifacts.commands import tail
from abeyance.backends import ports
from abeyance.backends.base import RunningOperator
from abeyance.errors import Exited, SetupError
from abeyance.files import write_private

#: Ended from outside, as when memory runs out; a sandbox adds 128. And a shell's or a loader's "cannot be executed".
_NOT_ITS_DOING = {-signal.SIGKILL, -signal.SIGTERM, 128 + signal.SIGKILL, 128 + signal.SIGTERM, 126, 127}


class Process(RunningOperator):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "output.log"
        #: If this object started it: the child, and where its part of the log begins.
        self._started: tuple[subprocess.Popen[bytes], int] | None = None

    @classmethod
    def all_under(cls, folder: Path) -> list["Process"]:
        return [cls(file.parent) for file in folder.rglob("command.json")]

    def launch(self, command: Sequence[object], env: Mapping[str, str] | None = None) -> None:
        """Start it, in place of any earlier one. It inherits nothing of the user's: no proxy, no kubeconfig."""
        self.kill()
        own = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PATH": "/usr/bin:/bin"}
        if command[0] == sys.executable and (libraries := os.environ.get("LD_LIBRARY_PATH")):
            own["LD_LIBRARY_PATH"] = libraries  # On a self-hosted runner, Python may not start without it.
        write_private(self.folder / "command.json", {"args": list(map(str, command)), "env": {**own, **(env or {})}})
        self.start()

    def start(self) -> None:
        command = json.loads((self.folder / "command.json").read_text())
        with self.log.open("ab") as log:
            offset = log.tell()
            try:
                child = subprocess.Popen(
                    **command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise SetupError(f"could not start {command['args'][0]}: {error.strerror}") from None
        self._started = child, offset
        # The start time tells this process from a later one that is given the same id.
        write_private(self.folder / "pid.json", [child.pid, _age(psutil.Process(child.pid))])
        threading.Thread(target=child.wait, name=f"reap {self.folder.name}", daemon=True).start()

    def incarnation(self) -> str | None:
        process = self._find()
        return str(process.pid) if process else None

    def frozen(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return any(each.status() == psutil.STATUS_STOPPED for each in self._family())
        return False

    def pause(self) -> None:
        self._signal(psutil.Process.suspend, until=self.frozen)

    def resume(self) -> None:
        self._signal(psutil.Process.resume, until=lambda: not self.frozen())

    def kill(self) -> None:
        self._signal(psutil.Process.kill, until=lambda: not self._find())

    def follow_log(self) -> Callable[[], str]:
        offset = self.log.stat().st_size
        return lambda: self._read(offset)

    def reach(self, port: int) -> AbstractContextManager[int]:
        return nullcontext(ports.reserve(self.folder, port))

    def obituary(self) -> str | None:
        """If it is down: that, and the end of its log."""
        if self._find():
            return None
        lines = self._read(max(0, self.log.stat().st_size - 65536)).splitlines() if self.log.exists() else []
        end = tail(lines) or " (it is empty)"
        return f"{self.folder.name} on cluster {self.folder.parent.name} has exited. The end of its log:{end}"

    def start_failure(self) -> SetupError | None:
        """If what this object started is down: why."""
        if not (self._started and (text := self.obituary())):
            return None
        child, offset = self._started
        return (
            SetupError(text) if child.wait() in _NOT_ITS_DOING else Exited(text, self.folder.name, self._read(offset))
        )

    def _read(self, offset: int) -> str:
        with self.log.open("rb") as log:
            log.seek(offset)
            return log.read().decode(errors="replace")

    def _find(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, psutil.Error):
            pid, age = json.loads((self.folder / "pid.json").read_text())
            process = psutil.Process(pid)
            # It reads as a zombie once its first thread has ended, but keeps its ports until the last one has.
            ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
            if abs(_age(process) - age) < 1.5 and not ended:
                return process
        return None

    def _family(self) -> list[psutil.Process]:
        process = self._find()
        return [process, *process.children(recursive=True)] if process else []

    def _signal(self, send: Callable[[psutil.Process], None], *, until: Callable[[], bool]) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in reversed(self._family()):
                with suppress(psutil.NoSuchProcess):
                    send(process)
        deadline = time.monotonic() + timeouts.STOP
        while self._find() and not until():
            if time.monotonic() > deadline:
                raise SetupError(f"{self.folder.name} did not respond to {send.__name__}")
            time.sleep(0.005)


def _age(process: psutil.Process) -> float:
    """When it started. On Linux psutil derives that from the time of boot, which moves when the clock is set."""
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
