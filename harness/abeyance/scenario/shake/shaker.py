"""Shaking one scenario.

An operator is stopped in the scenario's own thread, as a wait begins, and is back before the wait goes on. So none of
the scenario's writes meets a webhook that is down, and no claim is decided while an operator is away.
"""

import time

from abeyance.errors import NotRun
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.shake.dice import Dice
from abeyance.scenario.shake.writes import WriteShaker


def shakes_writes(backend: str) -> bool:
    """Whether its API servers can reach a webhook on this machine's loopback."""
    return backend == "local"


def needs_solitude(dice: Dice, backend: str) -> bool:
    return dice.stops_operators or not shakes_writes(backend)


class Shaker:
    def __init__(self, clusters: list[Cluster], dice: Dice) -> None:
        self._clusters, self._dice, session = clusters, dice, clusters[0].session
        self._supervised = session.operators.values()
        named = {each.name: each for each in clusters}
        self._operators = [named[cluster].operator(component) for cluster, component in sorted(session.operators)]
        self._stops = needs_solitude(dice, session.lease.backend.settings.backend)
        self._writes: list[WriteShaker] = []
        self._waits = 0
        #: Seconds to add to each wait. A controller that met a stopped operator's webhook backs off for as long again.
        self._slack = 0.0

    def start(self) -> None:
        if self._stops:
            refusals = [each.refusal("kill") for each in self._operators]
            if refusals and all(refusals):
                raise NotRun(f"it cannot be shaken: {refusals[0]}")
            return
        for cluster in self._clusters:
            self._writes.append(WriteShaker(cluster, self._dice))
            self._writes[-1].start()

    def stop(self) -> None:
        self._stops = False
        while self._writes:
            self._writes.pop().stop()

    def before_wait(self) -> float:
        self._jolt()
        return self._slack

    def _jolt(self) -> None:
        self._waits += 1
        operators = self._operators
        jolt = self._dice.at_wait(self._waits) if self._stops and operators else None
        if not jolt or not all(each.at_work() for each in self._supervised):
            return
        operator, fault = self._dice.pick(operators, "who", self._waits), "pause" if jolt.kind == "pause" else "kill"
        if operator.refusal(fault):
            return
        time.sleep(jolt.lead)
        begun = time.monotonic()
        with operator.faulted(fault, shake=f"wait {self._waits}"):
            time.sleep(jolt.seconds)
        self._slack = round(self._slack + time.monotonic() - begun, 1)
