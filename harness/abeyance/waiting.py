"""Waiting during set-up, where there is no history yet to wait on. Scenarios poll nothing but views."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from abeyance import timeouts
from abeyance.errors import AbeyanceError, SetupError

T = TypeVar("T")
R = TypeVar("R")


def poll(what: str, ready: Callable[[], R], *, problem: Callable[[], str | SetupError | None] = lambda: None) -> R:
    """Ask `ready` until it is true, and return that; an AbeyanceError from it means "not yet".

    Raises SetupError as soon as `problem` names one, or when the start-up time is over.
    """
    begun, last = time.monotonic(), ""
    while (waited := time.monotonic() - begun) < timeouts.STARTUP:
        try:
            if answer := ready():
                return answer
        except AbeyanceError as error:
            last = f"; the last answer was: {error}"
        if cause := problem():
            raise SetupError(cause) if isinstance(cause, str) else cause
        time.sleep(min(0.05 + waited / 100, 0.5))
    raise SetupError(f"waited {timeouts.STARTUP:.0f} s for {what}{last}")


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item in threads. The first error is raised once all have ended."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(work, items))


@contextmanager
def repeating(name: str, seconds: float, work: Callable[[], None]) -> Iterator[None]:
    """For the block, a thread of that name does `work` every so many seconds."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.wait(seconds):
            work()

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
