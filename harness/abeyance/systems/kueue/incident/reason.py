"""What is said of one job."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Standing(StrEnum):
    #: Something that cannot be meant keeps it from running.
    MISTAKE = "blocked"
    #: Kueue should have acted, and has had its time.
    STUCK = "stuck"
    UNKNOWN = "unexplained"
    WAITING = "waiting"
    RUNNING = "running"
    FINISHED = "finished"

    @property
    def status(self) -> int:
        return {Standing.MISTAKE: 1, Standing.STUCK: 1, Standing.UNKNOWN: 3}.get(self, 0)


@dataclass(frozen=True)
class Reason:
    standing: Standing
    why: str = ""
    #: Changes, each of which would let it in.
    fixes: Sequence[str] = ()
    #: What Kueue or the scheduler wrote, and other evidence.
    notes: Sequence[str] = ()
    #: Whether the model of admission had no answer, so that only Kueue's own word says that it waits.
    undecided: bool = False
