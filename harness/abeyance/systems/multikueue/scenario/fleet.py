"""The `multikueue` fixture."""

from collections.abc import Sequence
from typing import Any

from abeyance import timeouts
from abeyance.errors import InputError, NotRun
from abeyance.history import Obj, World
from abeyance.judge.defects import defects_near
from abeyance.kube import Ref
from abeyance.scenario import claims
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import has_condition, suspended
from abeyance.scenario.handle import Handle
from abeyance.scenario.polling import look_until
from abeyance.scenario.session import Session
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.kinds.workload import workloads_of
from abeyance.systems.kueue.scenario.admin import Amount, KueueAdmin, Queue
from abeyance.systems.kueue.scenario.jobs import GPU
from abeyance.systems.kueue.scenario.queues import Quotas, kueue_object
from abeyance.systems.multikueue.invariants.rules import StatusRule, status_rule
from abeyance.systems.multikueue.invariants.surveys import survey_data
from abeyance.systems.multikueue.kinds import CONTROLLER, chosen_worker, is_copy
from abeyance.systems.multikueue.scenario.conditions import assigned, connected
from abeyance.systems.multikueue.scenario.worker import Worker

#: The node label of the queues' flavor.
#: Every node has it. Kueue adds it to a job's pods as it unsuspends the job, an edit that an early status forbids.
FLAVOR_LABELS = {"kubernetes.io/os": "linux"}


class SharedQueue(Queue):
    """A manager's queue that dispatches to the queues of the same name on its workers."""

    def __init__(self, queue: Queue, remote: dict[Worker, Queue]) -> None:
        super().__init__(queue, queue.cluster_queue)
        self.on = remote


class Fleet:
    """A manager and its workers. The manager is also the scenario's `cluster`."""

    def __init__(self, session: Session) -> None:
        self.manager, *others = session.clusters.values()
        if self.manager.info.role != "manager" or {each.info.role for each in others} != {"worker"}:
            backend = session.lease.backend
            origin = backend.settings.topology or f"topology {backend.topology.name}"
            raise InputError(f"{origin}: MultiKueue needs a cluster of role manager, followed by those of role worker")
        self.workers = [Worker(each, self.manager) for each in others]
        self.kueue = KueueAdmin(self.manager)
        self._session = session

    def pair(self) -> tuple[Worker, Worker]:
        """The first two workers. Where there is one, the scenario is not run."""
        if len(self.workers) < 2:
            raise NotRun("it takes two workers")
        return self.workers[0], self.workers[1]

    def worker_with(self, group: str) -> Worker:
        """The first worker on which the scenario has nodes of this group."""
        found = next((each for each in self.workers if group in each.cluster.nodes.names), None)
        if not found:
            raise NotRun(f"no worker has nodes of the group {group}")
        return found

    def queue(
        self,
        *workers: Worker,
        cpu: Amount = 1,
        gpus: Amount | None = None,
        worker_cpu: Amount = 1,
        checks: Sequence[Handle] = (),
        cuttable: bool = False,
        **spec: Any,
    ) -> SharedQueue:
        """A queue on the manager and on these workers, or all; returned once clusters, check and queues are Active.

        `cpu`, `gpus` and `checks` are the manager's. `cuttable` allows `Worker.cut`. Other keywords go into every
        ClusterQueue's spec.
        """
        manager, chosen = self.manager, workers or self.workers
        for worker in chosen if cuttable else ():
            worker.make_cuttable()
        config = manager.create(kueue_object("MultiKueueConfig", clusters=[each.member.name for each in chosen]))
        parameters = {"apiGroup": API.partition("/")[0], "kind": config.kind, "name": config.name}
        check = manager.create(kueue_object("AdmissionCheck", controllerName=CONTROLLER, parameters=parameters))
        name = config.name.removeprefix(f"{self._session.tag}-").replace("multikueueconfig", "shared")
        remote = {each: each.kueue.queue(cpu=worker_cpu, name=name, **spec) for each in chosen}
        for ready in (*map(connected, chosen), has_condition(check, "Active")):
            claims.eventually(ready)
        quota = {"cpu": cpu} | ({} if gpus is None else {GPU: gpus})
        quotas: Quotas = {self.kueue.flavor(name, nodeLabels=FLAVOR_LABELS): quota}
        return SharedQueue(self.kueue.queue(quotas, name=name, checks=[check, *checks], **spec), remote)

    def run(self, job: Obj) -> tuple[Handle, Handle]:
        """Create a job, and claim that it runs on a worker and is not suspended. Returns the job and its copy."""
        work = self.manager.create(job)
        copy = self.running_copy(work)
        if work.job_kind.suspend_path:  # A pod stays gated.
            self.manager.eventually(~suspended(work))
        return work, copy

    def running_copy(self, job: Handle, *, besides: Handle | None = None) -> Handle:
        """Claim that the job is assigned to a worker, and that a copy of it, not `besides`, runs all its pods there."""
        self.manager.eventually(assigned(job))
        workload = workloads_of(job.first, self.manager.state_at(self.manager.window.settled, ["Workload"]))[-1].object
        worker = next(each for each in self.workers if each.alias == chosen_worker(workload))
        cluster, size = worker.cluster, sum(each["count"] for each in workload["spec"]["podSets"])

        # Not simply the first new copy: after an eviction the manager may make one that it never starts.
        def find(world: World) -> Handle | None:
            found = world.get(cluster.name, job.kind, job.name, job.namespace)
            if not found or not is_copy(found.object) or (besides and besides.uid == found.uid):
                return None
            copy = Handle(cluster, found.object)
            return copy if len(copy.running_pods(world)) == size else None

        text, kinds = f"{worker.name} runs a{' new' if besides else ''} copy of {job}", frozenset([job.kind, "Pod"])
        about = worker.kueue.default_flavor, job
        cluster.eventually(Condition(text, about, kinds, lambda world: bool(find(world))))
        copy = find(cluster.state_at(cluster.window.settled, kinds))
        assert copy
        self.survey()
        return copy

    def worker_of(self, copy: Handle) -> Worker:
        return next(each for each in self.workers if each.cluster is copy.cluster)

    def status_rule(self, job: Handle) -> StatusRule:
        """What this release promises of the job's status while it is suspended."""
        return status_rule(self._session.recording.header, self.manager.name, job.kind)

    def patience(self, seconds: float) -> float:
        """For a wait that a known defect lets expire: `seconds` on a release that has it, and otherwise the usual."""
        header = self._session.recording.header
        return seconds if any(each.expected_in(header) for each in defects_near(header)) else timeouts.CLAIM

    def survey(self) -> None:
        """Note how far each cluster has got, which lets the invariants order what came before and after."""
        recording, began = self._session.recording, self._session.recording.now()
        versions = {name: each.kube.revision(Ref("v1", "Pod")) for name, each in self._session.clusters.items()}
        recording.note("step", "survey the clusters", **survey_data(began, versions))

    def leave_alone(self, subject: Handle, seconds: float) -> None:
        """Return once the object has not changed for this long.

        This is a stimulus, for the behaviour of Kueue's own timers. It is no witness of anything.
        """
        cluster, recording = subject.cluster, self._session.recording

        def quiet() -> bool:
            last = max((each.t for each in cluster.changes() if each.uid == subject.uid), default=0)
            return recording.now() - last >= seconds

        text = f"leave {subject} alone for {seconds:g} s"
        recording.note("step", text, cluster.name)
        with self._session.claiming(text):
            otherwise = f"{subject} never stayed unchanged for {seconds:g} s"
            look_until(cluster, quiet, seconds + timeouts.CLAIM, otherwise)
