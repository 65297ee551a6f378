"""An operator during one scenario: whether it has crashed, and the faults that the scenario may inflict on it."""

import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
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
        self._operator = session.lease.backend.operator(cluster, component)
        self._incarnation = self._operator.incarnation()
        #: Gives all that it has logged since the scenario began.
        self.log = self._operator.follow_log()
        #: The fault in force: "pause", "kill" or none.
        self.fault = ""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Freeze it for the block. Its webhooks hang meanwhile, so writes that they guard time out."""
        with self._asked("pause"):
            yield

    @contextmanager
    def killed(self) -> Iterator[None]:
        """Kill it, and start it again after the block. Writes that its webhooks guard fail meanwhile."""
        with self._asked("kill"):
            yield

    def restart(self) -> None:
        """Kill it, start it, and wait until it answers."""
        with self.killed():
            pass

    def crashed(self) -> bool:
        return self.fault != "kill" and self._operator.incarnation() != self._incarnation

    def at_work(self) -> bool:
        return not self.fault and not self._operator.frozen()

    def refusal(self, kind: str) -> str | None:
        """Why it may not suffer this fault, "pause" or "kill", if it may not."""
        if Need.OPERATOR_CONTROL not in self._session.lease.backend.offers:
            return f"this backend lacks {Need.OPERATOR_CONTROL}"
        return self._operator.refusal(kind)

    def shaken(self, kind: str, occasion: str) -> AbstractContextManager[None]:
        """A fault that the scenario did not ask for, and that therefore moves the window of none of its claims."""
        return self._faulted(kind, shake=occasion)

    @contextmanager
    def _asked(self, kind: str) -> Iterator[None]:
        with self._faulted(kind):
            # Nothing that the operator decided before the fault can be a witness after it.
            cluster = self._session.clusters[self.cluster]
            cluster.stimulus = cluster.kube.revision(Ref("v1", "Pod"))
            yield

    @contextmanager
    def _faulted(self, kind: str, **more: str) -> Iterator[None]:
        session, operator = self._session, self._operator
        if refusal := self.refusal(kind):
            raise NotRun(refusal)
        if not session.lease.alone:
            raise RuntimeError("a scenario that disturbs an operator must be marked @alone")
        session.check()
        inflict, heal = (operator.pause, operator.resume) if kind == "pause" else (operator.kill, self._revive)
        data = {"id": uuid.uuid4().hex[:8], "kind": kind, "component": self.component, **more}
        self.fault = kind
        try:
            session.recording.note("fault", f"{kind} {self.component}", self.cluster, **data)
            with session.step(f"{kind} {self.component}"):
                inflict()
            yield
        finally:
            with session.step(f"heal {self.component}"):
                heal()
            self.fault = ""
            session.recording.note("healed", f"{self.component} is back", self.cluster, **data)

    def _revive(self) -> None:
        lease = self._session.lease
        self._operator.start()
        self._incarnation, self.fault = self._operator.incarnation(), ""
        ready = partial(lease.packages[self.component.partition(".")[0]].ready, lease.backend.kube(self.cluster))
        poll(f"{self.component} to answer again", ready, problem=lambda: "it exited" if self.crashed() else None)
