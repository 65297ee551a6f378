"""The faults that a scenario may inflict on an operator."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from abeyance.backends import Need
from abeyance.errors import NotRun
from abeyance.scenario.timeline import Timeline
from abeyance.waiting import poll


class OperatorControl:
    """A fault needs the scenario to be marked `@alone`, and is always healed when its block ends."""

    def __init__(self, cluster: Timeline, component: str) -> None:
        self._cluster, self._session, self.cluster, self.component = cluster, cluster.session, cluster.name, component
        self._operator = cluster.session.operators[cluster.name, component]
        self.log = self._operator.log

    def paused(self) -> AbstractContextManager[None]:
        """Freeze it for the block. Its webhooks hang meanwhile, so writes that they guard time out."""
        return self._asked("pause")

    def killed(self) -> AbstractContextManager[None]:
        """Kill it, and start it again after the block. Writes that its webhooks guard fail meanwhile."""
        return self._asked("kill")

    def restart(self) -> None:
        """Kill it, start it, and wait until it answers."""
        with self.killed():
            pass

    def refusal(self, kind: str) -> str | None:
        """Why it may not suffer this fault, "pause" or "kill", if it may not."""
        if Need.OPERATOR_CONTROL not in self._session.lease.backend.offers:
            return f"this backend lacks {Need.OPERATOR_CONTROL}"
        return self._operator.process.refusal(kind)

    def faulted(self, kind: str, **data: str) -> AbstractContextManager[None]:
        """A fault that moves the window of no claim, as befits one that the scenario did not ask for."""
        if refusal := self.refusal(kind):
            raise NotRun(refusal)
        if not self._session.lease.alone:
            raise RuntimeError("a scenario that disturbs an operator must be marked @alone")
        process = self._operator.process
        inflict, heal = (process.pause, process.resume) if kind == "pause" else (process.kill, self._revive)
        return self._away(kind, f"{kind} {self.component}", inflict, heal, **data)

    def replace(self, text: str, install: Callable[[], object]) -> None:
        """Have `install` put another in its place. To the invariants this is a kill: it cannot clean up."""

        def adopt() -> None:
            operator.process = self._session.lease.backend.operator(self.cluster, self.component)
            # If the new operator is down, the old one stays on record, so that this reads as a crash.
            operator.incarnation = operator.process.incarnation() or operator.incarnation

        operator = self._operator
        with self._away("kill", text, install, adopt):
            self._cluster.disturbed()

    @contextmanager
    def _asked(self, kind: str) -> Iterator[None]:
        with self.faulted(kind):
            self._cluster.disturbed()
            yield

    def _away(
        self, kind: str, text: str, inflict: Callable[[], object], heal: Callable[[], None], **data: str
    ) -> AbstractContextManager[None]:
        def healed() -> None:
            heal()
            self._operator.fault = ""

        self._session.check()
        self._operator.fault = kind
        data = {"kind": kind, "component": self.component, **data}
        return self._session.fault(self.cluster, text, self.component, inflict, healed, **data)

    def _revive(self) -> None:
        operator, package = self._operator, self._session.lease.packages[self.component.partition(".")[0]]
        operator.process.start()
        operator.incarnation, operator.fault = operator.process.incarnation(), ""
        ready = partial(package.ready, self._cluster.kube)
        poll(f"{self.component} to answer again", ready, problem=lambda: "it exited" if operator.crashed() else None)
