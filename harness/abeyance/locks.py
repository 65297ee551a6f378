"""Shared and exclusive locks between processes. The kernel drops a lock with its holder, however that ends.

A process that waits keeps the file closed between its attempts, so whoever has it open is a holder.
"""

import fcntl
import math
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from abeyance import timeouts
from abeyance.errors import SetupError
from abeyance.scrub import scrub

#: Seconds between attempts: at first, and once a wait has turned out long.
_TRY_EVERY, _TRY_AT_LEAST_EVERY = 0.02, 0.1
Progress = Callable[[str], None]


def _complain(text: str) -> None:
    print(f"abeyance: {text}", file=sys.stderr, flush=True)


def try_lock(path: Path, held: ExitStack, *, shared: bool = False) -> bool:
    """Take the lock until `held` is closed, unless someone else is in the way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as attempt, suppress(BlockingIOError):
        fcntl.flock(attempt.enter_context(path.open("a")), (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        held.enter_context(attempt.pop_all())
        return True
    return False


def attempts(what: str, *locks: Path, progress: Progress = _complain, within: float = math.inf) -> Iterator[None]:
    """Pace the attempts at some locks. A long wait says who holds them; after `within` it raises SetupError."""
    begun, notice = time.monotonic(), timeouts.LOCK_NOTICE
    while True:
        yield
        if (waited := time.monotonic() - begun) >= within:
            raise SetupError(f"waited {within:g} s for {what}, held by {holders(*locks)}")
        if waited >= notice:
            progress(f"waiting for {what}, held by {holders(*locks)}")
            notice = 4 * waited
        time.sleep(min(_TRY_EVERY + waited / 50, _TRY_AT_LEAST_EVERY))


@contextmanager
def locked(
    path: Path, what: str, *, shared: bool = False, progress: Progress = _complain, within: float = math.inf
) -> Iterator[None]:
    """Hold the lock on `what`. Leave `within` out only where a holder may rightly take any time, as a scenario may."""
    with ExitStack() as held:
        for _ in attempts(what, path, progress=progress, within=within):
            if try_lock(path, held, shared=shared):
                break
        yield


def editing(folder: Path) -> AbstractContextManager[None]:
    """Hold a folder that several processes write to, for a short piece of work."""
    return locked(folder / ".lock", str(folder), within=timeouts.LOCK)


def holders(*locks: Path) -> str:
    """The processes that hold any of them, with their commands."""
    files, found = {str(each.resolve()) for each in locks}, []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(each.path in files for each in process.open_files()):
                found.append(f"process {process.pid} ({_described(process)})")
    return ", ".join(found) or "a process that cannot be seen from here"


def _described(process: psutil.Process) -> str:
    """A worker is a fork of its run, or has a command of xdist's that says nothing of the run."""
    words, run = process.cmdline(), process.parent()
    if not run or (words[1:3] != ["-u", "-c"] and words != run.cmdline()):
        return repr(scrub(shlex.join(words)))
    return "another worker of this run" if run.pid == os.getppid() else f"a worker of {_described(run)}"
