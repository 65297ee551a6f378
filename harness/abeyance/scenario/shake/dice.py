"""What a seed does to a scenario.

Each throw depends on the seed, the scenario and the occasion, such as "the second status update of a Workload", and on
no earlier throw. So a replay treats each occasion alike, in whatever order and at whatever time the occasions come.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeVar

T = TypeVar("T")

#: The share of rounds that stop an operator. Those run alone; the others disturb only writes, side by side.
_STOPPING = 0.3
#: Each round takes one of these as its chance of a conflict for an update, and one as its chance of a delay.
_INTENSITIES = (0.1, 0.3, 0.5)
_PAUSE_CHANCE, _RESTART_CHANCE = 0.6, 0.15
#: Seconds. A delayed write keeps a controller's worker from other scenarios too, so it stays far below the grace.
_DELAY, _PAUSE, _LEAD = (0.02, 0.25), (0.05, 0.6), (0.0, 0.06)


@dataclass(frozen=True)
class Jolt:
    kind: Literal["delay", "conflict", "pause", "restart"]
    #: How long a delay or a pause lasts.
    seconds: float = 0.0
    #: How long the operator is left to work first, so that it is stopped in the middle of its answer.
    lead: float = 0.0


@dataclass(frozen=True)
class Dice:
    seed: int
    scenario: str

    @property
    def stops_operators(self) -> bool:
        return self._throw("family") < _STOPPING

    def at_write(self, write: str, *, update: bool) -> Jolt | None:
        if update and self._throw("conflict", write) < self.pick(_INTENSITIES, "conflicts"):
            return Jolt("conflict")
        if self._throw("delay", write) < self.pick(_INTENSITIES, "delays"):
            return Jolt("delay", self._between(_DELAY, "seconds", write))
        return None

    def at_wait(self, number: int) -> Jolt | None:
        throw, lead = self._throw("stop", number), self._between(_LEAD, "lead", number)
        # A restart takes seconds, so a round has one at most.
        restarted = any(self._throw("stop", earlier) < _RESTART_CHANCE for earlier in range(1, number))
        if throw < _RESTART_CHANCE and not restarted:
            return Jolt("restart", lead=lead)
        if throw < _RESTART_CHANCE + _PAUSE_CHANCE:
            return Jolt("pause", self._between(_PAUSE, "seconds", number), lead)
        return None

    def pick(self, choices: Sequence[T], *occasion: object) -> T:
        return choices[int(self._throw(*occasion) * len(choices))]

    def _between(self, bounds: tuple[float, float], *occasion: object) -> float:
        return round(bounds[0] + self._throw(*occasion) * (bounds[1] - bounds[0]), 3)

    def _throw(self, *occasion: object) -> float:
        # Of the generator's methods, only `random` is promised to give the same numbers in every version of Python.
        return Random("/".join(map(str, (self.seed, self.scenario, *occasion)))).random()
