"""What operators logged, and what Kubernetes Events said, about the objects of a failure. It decides nothing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Remark:
    #: By its writer's clock, which need not agree with the history's. None if it does not say.
    t: float | None
    cluster: str
    what: Literal["log", "event"]
    #: The program that logged it, or the object that the Event is about.
    source: str
    text: str
