"""Waiting between steps. None of it decides a claim."""

import time

from abeyance.history import Change
from abeyance.scenario.session import Session

#: Seconds. Controllers answer each other faster than the first; a busy program is not waited for beyond the second.
_LULL, _AT_MOST = 0.2, 2.0
_LOOK_EVERY = 0.05


def lull(session: Session, quiet: float = _LULL, at_most: float = _AT_MOST) -> bool:
    """Wait until none of the program's objects has changed for `quiet` seconds. False if that did not come."""
    recording = session.recording
    began = recording.now()
    while (now := recording.now()) < began + at_most:
        last = next((each.t for each in reversed(recording.records) if isinstance(each, Change)), began)
        if now - max(last, began) >= quiet:
            return True
        time.sleep(_LOOK_EVERY)
    return False


def settle(session: Session) -> None:
    """Wait until nothing is open. What stays open gets its witness, and is judged."""
    session.before_wait()
    lull(session)
    session.rest.reach(over=False)
