"""The folder through which the processes of one run share clusters, and the promise that none outlives the run.

Every process of the run holds a shared lock. A small reaper waits for the exclusive one, which it gets when the last
of them has gone, even by SIGKILL, and then removes whatever is left.
"""

import secrets
import shutil
import subprocess
import sys
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path

from abeyance import paths, timeouts
from abeyance.environments.leftovers import redeem_tickets
from abeyance.environments.state import backends_under, remove_backend
from abeyance.errors import SetupError
from abeyance.locks import editing, locked, try_lock
from abeyance.waiting import side_by_side

_ALIVE = "alive.lock"
#: What the lock is called once the run's clusters are to stay. The reaper then finds nothing to do.
_KEPT = "kept.lock"
#: Imports nothing of ours unless there is work, so that it costs a run nothing.
_REAPER = """
import fcntl, pathlib, sys
lock = pathlib.Path(sys.argv[1])
file = lock.open()
fcntl.flock(file, fcntl.LOCK_EX)
if lock.exists():
    from abeyance.environments.run import remove
    remove(lock.parent)
"""


class RunFolder:
    def __init__(self, folder: Path) -> None:
        """Join the run that has this folder."""
        self.folder = folder
        self._held = ExitStack()
        self._held.enter_context(locked(folder / _ALIVE, str(folder), shared=True, within=timeouts.LOCK))

    @classmethod
    def begin(cls, name: str = "") -> "RunFolder":
        """Processes that give the same `name` share one run, which ends when the last of them has left."""
        runs = paths.cache() / "runs"
        try:
            with editing(runs):
                remove_abandoned()
                folder = runs / (name or f"run-{secrets.token_hex(4)}")
                folder.mkdir(mode=0o700, exist_ok=bool(name))
                run = cls(folder)
        except OSError as error:
            raise SetupError(f"cannot write to {runs}: {error.strerror}; ABEYANCE_CACHE names another place") from None
        null = subprocess.DEVNULL
        command = [sys.executable, "-c", _REAPER, str(run.folder / _ALIVE)]
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # It is meant to outlive us.
            subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
        return run

    def leave(self) -> None:
        self._held.close()

    def keep(self) -> None:
        """Leave the run's clusters for `abeyance down`. No later run uses them."""
        (self.folder / _ALIVE).rename(self.folder / _KEPT)

    def end(self) -> None:
        """Remove the run's clusters, unless they are kept. Only the process that began the run calls this."""
        if not (self.folder / _KEPT).exists():
            remove(self.folder)
        self.leave()


def remove(folder: Path) -> None:
    redeem_tickets(folder)
    side_by_side(remove_backend, backends_under(folder))
    shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned() -> None:
    """Clean up after runs that were killed together with their reaper."""
    _remove_ended(_ALIVE)


def remove_kept_failures() -> list[Path]:
    """Remove what `--keep-failed` left, and return the runs' folders."""
    return _remove_ended(_KEPT)


def _remove_ended(name: str) -> list[Path]:
    removed = []
    for lock in (paths.cache() / "runs").glob(f"*/{name}"):
        with ExitStack() as held, suppress(FileNotFoundError):
            if try_lock(lock, held):
                remove(lock.parent)
                removed.append(lock.parent)
    return removed
