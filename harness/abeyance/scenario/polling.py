"""Waiting for what no watch reports: a line in a log, a view, or the API server's own state."""

import time
from collections.abc import Callable, Iterator

from abeyance.errors import Inconclusive
from abeyance.scenario.timeline import Timeline


def looks(cluster: Timeline, within: float, pause: float, longest: float = 0) -> Iterator[None]:
    """Yield until time is up, at least once, and check the clusters after each. `pause` grows to `longest`."""
    deadline = time.monotonic() + within
    while True:
        yield
        cluster.session.check()
        if time.monotonic() >= deadline:
            return
        time.sleep(pause)
        pause = max(pause, min(pause * 1.5, longest))


def look_until(cluster: Timeline, found: Callable[[], object], within: float, otherwise: str) -> None:
    """Raises Inconclusive, saying `otherwise`, if time runs out."""
    if not any(found() for _ in looks(cluster, within, 0.02)):
        raise Inconclusive(otherwise)
