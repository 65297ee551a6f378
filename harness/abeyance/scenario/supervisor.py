"""What every step and claim of a scenario stands on: its recording, its findings, and the health of its operators."""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from abeyance.backends.base import RunningOperator
from abeyance.environments import Lease
from abeyance.environments.crashes import last_words
from abeyance.errors import Inconclusive
from abeyance.recorder.recording import Recording
from abeyance.scenario.findings import Broken, Findings

Step = Callable[[str], AbstractContextManager[Any]]
_Action = Callable[[], object]


class Supervised:
    """An operator during one scenario."""

    def __init__(self, cluster: str, component: str, process: RunningOperator) -> None:
        self.cluster, self.component, self.process = cluster, component, process
        self.incarnation = process.incarnation()
        #: Gives all that it has logged since the scenario began.
        self.log = process.follow_log()
        #: The fault in force: "pause", "kill" or none.
        self.fault = ""

    def crashed(self) -> bool:
        return self.fault != "kill" and self.process.incarnation() != self.incarnation

    def at_work(self) -> bool:
        return not self.fault and not self.process.frozen()


class Supervisor:
    """The part of a Session that its clusters and handles use."""

    def __init__(
        self, lease: Lease, tag: str, recording: Recording, operators: Iterable[Supervised], step: Step
    ) -> None:
        self.lease, self.recorder, self._step = lease, lease.recorder, step
        #: Begins the name of each of its namespaces and cluster-wide objects.
        self.tag = tag
        self.recording = self.recorder.recording = recording
        self.findings = Findings(recording, self.check)
        self.operators = {(each.cluster, each.component): each for each in operators}
        #: What to undo at teardown, after its objects have gone.
        self.held = ExitStack()
        self.slowest_write = 0.0
        #: Gives a shaker its turn, and returns the seconds to add to the wait.
        self.before_wait: Callable[[], float] = lambda: 0.0
        self._crashed = False

    @contextmanager
    def step(self, text: str) -> Iterator[None]:
        """A step in the report. Whatever breaks in it is recorded."""
        try:
            with self._step(text):
                yield
        except Broken as broken:
            raise self.findings.raised(broken) from None

    @contextmanager
    def claiming(self, text: str) -> Iterator[None]:
        """A step that decides a claim. Unless it ends well the scenario cannot pass, whoever catches the error."""
        with self._step(text), self.findings.claiming(text):
            yield

    @contextmanager
    def fault(
        self, cluster: str, text: str, victim: str, inflict: _Action, heal: _Action, **data: str
    ) -> Iterator[None]:
        """A fault for the block, as steps and as a pair of notes. It is healed however the block ends."""
        data = {"id": uuid.uuid4().hex[:8], **data}
        try:
            self.recording.note("fault", text, cluster, **data)
            with self.step(text):
                inflict()
            yield
        finally:
            with self.step(f"heal {victim}"):
                heal()
            self.recording.note("healed", f"{victim} is back", cluster, **data)

    def fence(self, cluster: str, kinds: Collection[str] | None = None) -> int:
        faulted = any(each.fault for each in self.operators.values() if each.cluster == cluster)
        return self.recorder.fence(cluster, kinds, quietly=faulted)

    def check(self) -> None:
        """Raise Inconclusive if the record or a cluster has failed, and Broken if an operator has crashed."""
        self.recorder.check()
        self.recording.check()
        self._check_clusters()

    def _check_clusters(self) -> None:
        if problem := self.lease.backend.problem():
            self.lease.spoil()
            raise Inconclusive(problem)
        crashed = next((each for each in self.operators.values() if each.crashed()), None)
        if crashed and not self._crashed:
            self._crashed = True
            # It is raised only this once, so it must not depend on who catches it.
            raise self.findings.raised(self._crash(crashed))

    def _crash(self, operator: Supervised) -> Broken | Inconclusive:
        what = f"{operator.component} on cluster {operator.cluster}"
        if not self.lease.spoil():
            return Inconclusive(f"{what} crashed; the scenario that noticed first reports it")
        beside = "" if self.lease.alone else "another scenario beside this one may be the cause: run this one alone"
        summary = f"{what} exited. From its log:\n{last_words(operator.log())}"
        return Broken("no-crash", "an operator stays up on a healthy cluster", summary, hint=beside)

    def require_operators_at_work(self, cluster: str, claim: str) -> None:
        self.check()
        for operator in self.operators.values():
            if operator.cluster == cluster and not operator.at_work():
                raise Inconclusive(f"{claim} proves nothing: {operator.component} was not running")
