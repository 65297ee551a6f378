"""Shaking one scenario.

An operator is stopped in the scenario's own thread, as a wait begins, and is back before the wait goes on. So none of
the scenario's writes meets a webhook that is down, and no claim is decided while an operator is away.
"""

import time
from typing import TYPE_CHECKING

from abeyance.errors import NotRun
from abeyance.scenario.shake.dice import Dice
from abeyance.scenario.shake.writes import WriteShaker

if TYPE_CHECKING:
    from abeyance.scenario.session import Session


def shakes_writes(backend: str) -> bool:
    """Whether its API servers can reach a webhook on this machine's loopback."""
    return backend == "local"


def needs_solitude(dice: Dice, backend: str) -> bool:
    return dice.stops_operators or not shakes_writes(backend)


class Shaker:
    def __init__(self, session: "Session", dice: Dice) -> None:
        self._session, self._dice = session, dice
        self._stops = needs_solitude(dice, session.lease.backend.settings.backend)
        self._writes: list[WriteShaker] = []
        self._waits = 0
        #: Seconds to add to each wait. A controller that met a stopped operator's webhook backs off for as long again.
        self.slack = 0.0

    def start(self) -> None:
        if self._stops:
            refusals = [each.refusal("kill") for each in self._session.operators.values()]
            if refusals and all(refusals):
                raise NotRun(f"it cannot be shaken: {refusals[0]}")
            return
        for cluster in self._session.clusters.values():
            self._writes.append(WriteShaker(cluster, self._dice))
            self._writes[-1].start()

    def stop(self) -> None:
        self._stops = False
        while self._writes:
            self._writes.pop().stop()

    def before_wait(self) -> None:
        self._waits += 1
        operators = [each for _, each in sorted(self._session.operators.items())]
        jolt = self._dice.at_wait(self._waits) if self._stops and operators else None
        if not jolt or not all(each.at_work() for each in operators):
            return
        operator, fault = self._dice.pick(operators, "who", self._waits), "pause" if jolt.kind == "pause" else "kill"
        if operator.refusal(fault):
            return
        time.sleep(jolt.lead)
        begun = time.monotonic()
        with operator.shaken(fault, f"wait {self._waits}"):
            time.sleep(jolt.seconds)
        self.slack = round(self.slack + time.monotonic() - begun, 1)
