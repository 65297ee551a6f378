"""xdist's workers as forks of this process, so that Python starts and imports once and not once for each.

They are forked before pytest begins, while there is no thread, lock or plugin to inherit. Each then does what the
Python that execnet starts would do. A worker that replaces a dead one, and one on another host, starts as usual.
"""

import ast
import atexit
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NoReturn

from execnet import XSpec, gateway_io
from execnet.gateway_base import ExecModel, Popen2IO, get_execmodel


@contextmanager
def forked_workers(count: int, modules: Sequence[str]) -> Iterator[None]:
    """In the block, that many of execnet's local gateways are forks, which have these `modules` imported."""
    # macOS's system libraries do not survive a fork.
    if not count or sys.platform != "linux" or threading.active_count() > 1:
        yield
        return
    for name in modules:
        import_module(name)
    gc.freeze()  # Or each fork's collector would go through, and so copy, all that is loaded.
    waiting: list[_Fork] = []
    for _ in range(count):
        waiting.append(_Fork(waiting))
    usual = gateway_io.create_io

    def create_io(spec: XSpec, execmodel: ExecModel) -> Any:
        return waiting.pop() if waiting and spec.popen and not spec.python else usual(spec, execmodel)

    gateway_io.create_io = create_io
    try:
        yield
    finally:
        gateway_io.create_io = usual
        for each in waiting:
            each.kill()
            each.wait()


class _Fork(Popen2IO):
    def __init__(self, siblings: Sequence["_Fork"]) -> None:
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        self._status: int | None = None
        if not (pid := os.fork()):
            # A worker learns of our end from the end of its input, which comes only if nobody else holds that pipe.
            for each in siblings:
                each.close()
            os.close(our_output)
            os.close(our_input)
            _work(its_input, its_output)
        self._pid = pid
        os.close(its_input)
        os.close(its_output)
        super().__init__(os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb"), get_execmodel("main_thread_only"))

    def close(self) -> None:
        self.close_write()
        self.close_read()

    def wait(self) -> int | None:
        with suppress(ChildProcessError):
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status

    def kill(self) -> None:
        if self._status is None:  # Otherwise its id may be another's by now.
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)


def _work(reading: int, writing: int) -> NoReturn:
    status = 1
    try:
        atexit._clear()  # Those are the parent's to run.
        for pipe, standard in ((reading, 0), (writing, 1)):
            os.dup2(pipe, standard)
            os.close(pipe)
        sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
        if bootstrap := sys.stdin.readline():
            exec(ast.literal_eval(bootstrap), {"__name__": "__main__"})
        status = 0
    except KeyboardInterrupt:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            atexit._run_exitfuncs()
            sys.stderr.flush()
        finally:
            os._exit(status)
