"""An operator during one scenario: whether it has crashed, and the faults that the scenario may inflict on it."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from abeyance.backends import Need
from abeyance.errors import NotRun
from abeyance.kube import Ref
from abeyance.waiting import poll

if TYPE_CHECKING:
    from abeyance.scenario.session import Session


class OperatorControl:
    """A fault needs the scenario to be marked `@alone`, and is always healed when its block ends."""

    def __init__(self, session: "Session", cluster: str, component: str) -> None:
        self._session, self.cluster, self.component = session, cluster, component
        self._operator = session.stage.site.operator(cluster, component)
        self._incarnation = self._operator.incarnation()
        #: Gives all that it has logged since the scenario began.
        self.log = self._operator.follow_log()
        #: The fault in force: "pause", "kill" or none.
        self.fault = ""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Freeze it for the block. Its webhooks hang meanwhile, so writes that they guard time out."""
        with self._faulted("pause", self._operator.pause, self._operator.resume):
            yield

    @contextmanager
    def killed(self) -> Iterator[None]:
        """Kill it, and start it again after the block. Writes that its webhooks guard fail meanwhile."""
        with self._faulted("kill", self._operator.kill, self._revive):
            yield

    def restart(self) -> None:
        """Kill it, start it, and wait until it answers."""
        with self.killed():
            pass

    def crashed(self) -> bool:
        return self.fault != "kill" and self._operator.incarnation() != self._incarnation

    def at_work(self) -> bool:
        return not self.fault and not self._operator.frozen()

    @contextmanager
    def _faulted(self, kind: str, inflict: Callable[[], None], heal: Callable[[], None]) -> Iterator[None]:
        session = self._session
        if Need.OPERATOR_CONTROL not in session.stage.site.offers:
            raise NotRun(f"this backend lacks {Need.OPERATOR_CONTROL}")
        if refusal := self._operator.refusal(kind):
            raise NotRun(refusal)
        if not session.stage.alone:
            raise RuntimeError("a scenario that disturbs an operator must be marked @alone")
        session.check()
        data = {"id": uuid.uuid4().hex[:8], "kind": kind, "component": self.component}
        self.fault = kind
        try:
            session.recording.note("fault", f"{kind} {self.component}", self.cluster, **data)
            with session.step(f"{kind} {self.component}"):
                inflict()
            # Nothing that the operator decided before the fault can be a witness after it.
            cluster = session.clusters[self.cluster]
            cluster.stimulus = cluster.kube.revision(Ref("v1", "Pod"))
            yield
        finally:
            with session.step(f"heal {self.component}"):
                heal()
            self.fault = ""
            session.recording.note("healed", f"{self.component} is back", self.cluster, **data)

    def _revive(self) -> None:
        stage = self._session.stage
        self._operator.start()
        self._incarnation, self.fault = self._operator.incarnation(), ""
        ready = partial(stage.packages[self.component].ready, stage.site.kube(self.cluster))
        poll(f"{self.component} to answer again", ready, problem=lambda: "it exited" if self.crashed() else None)
