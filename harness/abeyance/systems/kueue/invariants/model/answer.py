"""What the model says of a Workload."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    MUST = "must be admitted"
    CANNOT = "cannot be admitted"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: Outcome
    #: A clause that follows "because". An undecided one names no object, so that like reasons can be counted.
    reason: str
    #: When time alone will change the answer, by the cluster's clock.
    until: float | None = None

    def __str__(self) -> str:
        return f"{self.outcome}, because {self.reason}"

    @property
    def must(self) -> bool:
        return self.outcome is Outcome.MUST

    @property
    def cannot(self) -> bool:
        return self.outcome is Outcome.CANNOT


class Undecided(Exception):
    """Kueue has a choice here, or uses something that the model lacks. The argument is the reason."""


def must(reason: str) -> Answer:
    return Answer(Outcome.MUST, reason)


def cannot(reason: str, *, until: float | None = None) -> Answer:
    return Answer(Outcome.CANNOT, reason, until)


def undecided(reason: object) -> Answer:
    return Answer(Outcome.UNDECIDED, str(reason))
