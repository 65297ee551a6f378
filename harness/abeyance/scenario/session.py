"""One recording on leased clusters, from its first record to its verdict."""

import datetime
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from abeyance.backends import SCENARIO_LABEL, Need, Node
from abeyance.backends.topology import ClusterPlan
from abeyance.environments import Lease
from abeyance.environments.leftovers import leave_ticket
from abeyance.errors import AbeyanceError, Inconclusive, InputError, NotRun, unknown
from abeyance.history import Header, History, Obj
from abeyance.judge import Judgement, judge
from abeyance.judge.panel import extensions
from abeyance.recorder.audit import AuditLog
from abeyance.recorder.recording import Recording
from abeyance.recorder.scope import Scope
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.findings import Broken, Recorded
from abeyance.scenario.shake.dice import Dice
from abeyance.scenario.shake.shaker import Shaker
from abeyance.scenario.supervisor import Step, Supervised, Supervisor
from abeyance.scenario.teardown import tear_down
from abeyance.waiting import side_by_side

_READS_HIDDEN = "the extension reads a value that histories hide: name its field or annotation in `readable`"


class Session(Supervisor):
    def __init__(
        self,
        lease: Lease,
        scenario: str,
        path: Path,
        *,
        again: str,
        step: Step = nullcontext,
        everything: bool = False,
        dice: Dice | None = None,
    ) -> None:
        """Begin recording into `path`: the scenario's own objects, or `everything` on the clusters. `dice` shake it."""
        tag = f"ab-{secrets.token_hex(3)}"
        self.clusters: dict[str, Cluster] = {}
        operators = [
            Supervised(cluster, program, lease.backend.operator(cluster, program))
            for cluster, info in lease.clusters.items()
            for component in info.components
            for program in lease.backend.programs(cluster, component)
        ]
        logs = {name: lease.backend.audit_log(name) for name in lease.clusters}
        self.audits = {name: AuditLog(log, "" if everything else tag) for name, log in logs.items() if log}
        started = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        options: Obj = {"strict_status": True} if lease.backend.settings.strict_status else {}
        options |= {"registered": list(own)} if (own := extensions()) else {}
        options |= {"hidden": True}
        options |= {"seed": dice.seed} if dice else {}
        header = Header(scenario, lease.clusters, lease.backend.settings.backend, started, options, again)
        recording = Recording(header, path, None if everything else Scope(tag, SCENARIO_LABEL), lease.redactor)
        super().__init__(lease, tag, recording, operators, step)
        self._dice, self._shaker = dice, ExitStack()
        self._ticket: Path | None = None

    def open(self, nodes: Sequence[str | Node] = ()) -> None:
        """Give the scenario a namespace and nodes on each cluster: the groups named or given, else the first."""
        plans = self.lease.backend.topology.clusters
        known = {group.name for plan in plans for group in plan.nodes}
        if missing := [each for each in nodes if isinstance(each, str) and each not in known]:
            raise NotRun(f"topology {self.lease.backend.topology.name}: {unknown('node group', missing[0], known)}")
        given = [each for each in nodes if isinstance(each, Node)]
        if self.lease.kept:
            self._ticket = leave_ticket(self.lease.run, self.lease.backend, self.tag, alone=self.lease.alone)

        def enter(plan: ClusterPlan) -> None:
            groups = [group for group in plan.nodes if group.name in nodes] + given or plan.nodes[:1]
            claim = self.held.enter_context(self.lease.backend.claim_nodes(plan.name, self.tag, groups))
            self.clusters[plan.name] = Cluster(self, plan.name, claim)

        # Real nodes are leased, and in one order, so that two scenarios never wait for each other's.
        if Need.CONTAINERS in self.lease.backend.offers:
            for plan in plans:
                enter(plan)
        else:
            side_by_side(enter, plans)
            self.clusters = {plan.name: self.clusters[plan.name] for plan in plans}
        if self._dice:
            shaker = Shaker(list(self.clusters.values()), self._dice)
            self._shaker.callback(shaker.stop)
            self.held.push(self._shaker)
            self.before_wait = shaker.before_wait
            shaker.start()

    def report(self, error: BaseException) -> None:
        """Put into the history why the scenario stopped. An operator's crash explains whatever else went wrong."""
        self.findings.report(error)

    def conclude(self) -> Judgement:
        """Complete the history, save it and judge it. Invariants are applied whatever became of the claims."""
        self._shaker.close()
        self.findings.give_up()
        self._look_at_operators()
        with self._recorded():
            side_by_side(self.fence, self.lease.clusters)
        # The history reaches up to the fence, so the operators must have lived to see it.
        self._look_at_operators()
        self.findings.tearing_down = True
        complete = {cluster: self.recorder.complete_to(cluster) for cluster in self.lease.clusters}
        try:
            judgement = judge(self.recording.seal(complete, self.audits))
            if (
                extensions()
                and judgement.outline != judge(History(self.recording.header, self.recording.plain)).outline
            ):
                self.findings.add(Inconclusive(_READS_HIDDEN))
                self.recording.amend()
                return Judgement(doubts=[_READS_HIDDEN])
            return judgement
        except (Inconclusive, InputError) as error:
            return Judgement(doubts=[str(error)])

    def close(self) -> None:
        """Remove what the scenario made. What goes wrong is for `reconsider`, and has the clusters rebuilt."""
        clean = True
        try:
            if not (self._crashed or self.lease.backend.problem()):
                clean = self._cleaned(self._tear_down)
            # Deleting runs an operator's code too. What is held may replace the operator, so this comes first.
            with self._recorded():
                self._check_clusters()
        finally:
            self.recorder.recording = None
            clean &= self._cleaned(self.held.close)
        if clean and self._ticket:
            self._ticket.unlink()

    def reconsider(self, judgement: Judgement) -> Judgement:
        """The verdict, given what has gone wrong since `conclude` gave `judgement`. The saved history gains it too."""
        self.findings.give_up()
        try:
            history = self.recording.amend()
            return judge(history) if history else judgement
        except (Inconclusive, InputError) as error:
            return replace(judgement, doubts=[*judgement.doubts, str(error)])

    def _look_at_operators(self) -> None:
        with self._recorded():
            for cluster in () if self._crashed else self.lease.clusters:
                self.require_operators_at_work(cluster, "the scenario")

    def _tear_down(self) -> None:
        try:
            side_by_side(tear_down, self.clusters.values())
        except AbeyanceError:
            # A crash explains it, and is reported by whoever first finds the clusters unfit.
            if not any(each.crashed() for each in self.operators.values()):
                raise

    def _cleaned(self, work: Callable[[], object]) -> bool:
        try:
            work()
        except (Exception, Broken) as error:
            self.lease.spoil()
            self.findings.add(Inconclusive(f"teardown failed: {error}"))
            return False
        return True

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        """What goes wrong in the block goes into the history, and no further."""
        try:
            yield
        except (Broken, Inconclusive, Recorded) as error:
            self.findings.add(error)
