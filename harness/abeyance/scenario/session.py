"""One recording on leased clusters, from its first record to its verdict."""

import datetime
import gc
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from abeyance.backends import SCENARIO_LABEL, Need
from abeyance.backends.topology import ClusterPlan, Wanted
from abeyance.environments import Lease
from abeyance.environments.leftovers import leave_ticket
from abeyance.errors import AbeyanceError, Inconclusive, InputError
from abeyance.history import End, Header, History, Obj
from abeyance.judge import Judgement, judge
from abeyance.judge.obligations import AT_REST
from abeyance.judge.panel import extensions
from abeyance.recorder.audit import AuditLog
from abeyance.recorder.recording import Recording
from abeyance.recorder.scope import Scope
from abeyance.scenario.cluster import Cluster, namespaces_of
from abeyance.scenario.findings import Broken, Recorded
from abeyance.scenario.panics import report_panics
from abeyance.scenario.remarks import gather
from abeyance.scenario.rest import Rest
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
        options: Obj = lease.backend.settings.recorded
        options |= {"registered": list(own)} if (own := extensions()) else {}
        options |= {"hidden": True, AT_REST: True}
        # Unless it may lease them, a scenario on someone's own cluster has no nodes to call its own.
        unowned = {"Node"} if lease.backend.borrowed and not lease.backend.settings.allow_nodes else set()
        options |= {"kinds": sorted(lease.recorder.kinds - unowned), "whole_cluster": everything}
        options |= {"seed": dice.seed} if dice else {}
        header = Header(scenario, lease.clusters, lease.backend.settings.backend, started, options, again)
        recording = Recording(header, path, None if everything else Scope(tag, SCENARIO_LABEL), lease.redactor)
        super().__init__(lease, tag, recording, operators, step)
        self._dice, self._shaker = dice, ExitStack()
        self._ticket: Path | None = None
        self.rest = Rest(self, self.audits)
        self.findings.leads = lambda: [lead for each in self.clusters.values() for lead in each.applier.dangling()]
        self._remarked = False
        self._everything, self._unsaved, self._unreadable = everything, False, False

    def open(self, nodes: Sequence[Wanted] = ()) -> None:
        """Give the scenario a namespace and nodes on each cluster: the groups that it wants, else the first."""
        plans = self.lease.backend.topology.clusters
        self.lease.backend.topology.require(nodes)
        if self.lease.kept:
            self._ticket = leave_ticket(self.lease.run, self.lease.backend, self.tag, alone=self.lease.alone)

        def enter(plan: ClusterPlan) -> None:
            groups = plan.groups_for(nodes)
            claim = self.held.enter_context(self.lease.backend.claim_nodes(plan.name, self.tag, groups))
            if claim.selector and Need.CONTAINERS in self.lease.backend.offers:
                names = [name for group in claim.names.values() for name in group]
                self.recording.take_nodes(plan.name, self.lease.backend.kube(plan.name), names)
            self.clusters[plan.name] = Cluster(self, plan.name, claim)
            self.clusters[plan.name].groups = {each.name: each for each in groups}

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

    def record_everything(self) -> None:
        """For a scenario that is alone on its clusters, and has yet to write: what is there is part of its history."""
        for cluster in self.clusters:
            self.fence(cluster)
        self.recording.scope = None
        self.recording.header.options["whole_cluster"] = True
        self.recorder.find_existing()

    def report(self, error: BaseException) -> None:
        """Put into the history why the scenario stopped. An operator's crash explains whatever else went wrong."""
        self.findings.report(error)

    def conclude(self, *, wait: bool = True) -> Judgement:
        """Wait for rest, then save the history and judge it. Invariants are applied whatever became of the claims."""
        self._shaker.close()
        self.findings.give_up()
        self._look_at_operators()
        with self._recorded():
            # A watched command that fails is often waiting for the very thing that is open.
            self.rest.reach(wait=wait and not self._crashed, regardless=self._everything)
        # The history reaches up to the fence, so the operators must have lived to see it.
        self._look_at_operators()
        report_panics(self)
        self.rest.catch_up()
        self.findings.tearing_down, recording = True, self.recording
        if self._everything:
            self.rest.judge.read([End(recording.reaches)])
        else:
            self.rest.judge.read([recording.mark(recording.reaches, "teardown", "the scenario is over")])
        judgement = self._saved()
        if extensions():
            plain = judge(History(recording.header, [*recording.plain, End(recording.reaches)]))
            if judgement.outline != plain.outline:
                self.findings.add(Inconclusive(_READS_HIDDEN))
                self.rest.judge.read(recording.amend())
                self._unreadable = True
                return self._saved()
        return judgement

    def close(self, *, keep: bool = False) -> None:
        """Remove what the scenario made, unless told to `keep` it. What goes wrong is for `reconsider`.

        The history gains the teardown. Clusters that are left unclean are rebuilt.
        """
        clean = not keep
        if keep:
            self._leave_as_it_is()
        try:
            if not (keep or self._crashed or self.lease.backend.problem()):
                clean = self._cleaned(self._tear_down)
                if self.findings.tearing_down:
                    self._record_teardown()
            # Deleting runs an operator's code too. What is held may replace the operator, so this comes first.
            with self._recorded():
                self._check_clusters()
            report_panics(self, last=True)
        finally:
            self.recorder.recording = None
            clean &= keep or self._cleaned(self.held.close)
        if clean and self._ticket:
            self._give_back(self._ticket)

    def reconsider(self, judgement: Judgement) -> Judgement:
        """The verdict, given what has happened since `conclude` gave `judgement`. The saved history gains it too."""
        self.findings.give_up()
        late = self.recording.amend()
        self.rest.judge.read(late)
        return self._saved() if late or self._unsaved else judgement

    def _give_back(self, ticket: Path) -> None:
        if self.lease.batches_namespaces:
            clusters = self.clusters.values()
            self.lease.emptied.add(ticket, [(each.kube, ref) for each in clusters for ref in namespaces_of(each)])
        else:
            ticket.unlink()

    def _leave_as_it_is(self) -> None:
        # What is held undoes itself when it is collected, even as Python exits. A frozen session never is.
        gc.freeze()
        # Later runs must not meet what it changed on clusters that they share.
        if self.lease.alone or Need.CONTAINERS in self.lease.backend.offers:
            self.lease.spoil()

    def _record_teardown(self) -> None:
        with self._recorded():
            self._check_clusters()
        if not self._crashed:
            with self._recorded():
                self.rest.reach_after_teardown()
            self.rest.catch_up()
            self.rest.judge.read([End(self.recording.reaches)])
            self._unsaved = True

    def _saved(self) -> Judgement:
        judgement = Judgement(doubts=[_READS_HIDDEN]) if self._unreadable else self.rest.judge.judgement(so_far=True)
        self._unsaved = False
        if not self._remarked and (broken := [*judgement.violations, *(each for _, each in judgement.excused)]):
            self._remarked = True
            if remarks := list(map(asdict, gather(self, broken))):
                note = self.recording.mark(self.recording.reaches, "remarks", "log lines and Events", remarks=remarks)
                self.rest.judge.read([note])
                judgement = self.rest.judge.judgement(so_far=True)
        try:
            self.recording.seal()
        except (Inconclusive, InputError) as error:
            return replace(judgement, doubts=[*judgement.doubts, str(error)])
        return judgement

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
