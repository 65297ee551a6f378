"""What the operator must do for an evaluation."""

from collections.abc import Iterable

from abeyance.history import Change, Header, Violation, World, dig, owner_uids
from abeyance.judge.job_kind import QUEUE_LABEL
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.kueue.invariants.jobs import PRIORITY_CLASS, mark, terminating
from abeyance.systems.kueue.invariants.promises.promise import Debtor, Key, in_force, key_of
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.trustyai.kinds import GROUP, JOB_MANAGER, LMEvalJob, services_on, state

_KIND = LMEvalJob()
_FINALIZER = f"{GROUP}/lmes-finalizer"


class AdmittedEvaluationGetsPod(Debtor):
    id = "admitted-evaluation-gets-pod"
    claim = "a queued LMEvalJob gets a Workload, and once that is admitted, its pod"
    source = "https://github.com/trustyai-explainability/trustyai-service-operator/tree/v1.32.0/controllers/job_mgr"
    exceptions = "An operator without `JOB_MGR`; a job that was resumed before its earlier pod had gone."
    component = "trustyai"
    watches = frozenset({"LMEvalJob", "Pod", "Workload"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Jobs that were unsuspended while an earlier pod had the name. The operator tries those again on a timer.
        self._delayed: set[Key] = set()

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        if change.kind == _KIND.kind:
            if change.op == "deleted" or _KIND.suspended(change.object):
                self._delayed.discard(key_of(change))
            elif before and _KIND.suspended(before.object) and _KIND.pods(change, self.world):
                self._delayed.add(key_of(change))
            self.weigh(change)
        for uid in owner_uids(change.object):
            if (job := self.world.by_uid(change.cluster, uid)) and job.kind == _KIND.kind:
                self.weigh(job)
        return ()

    def owed(self, job: Change) -> Violation | None:
        if terminating(job) or state(job.object) not in ("New", "Suspended") or not mark(job, QUEUE_LABEL):
            return None
        if JOB_MANAGER not in services_on(self.header.clusters[job.cluster]) or _KIND.pods(job, self.world):
            return None
        self.count(job)
        workloads = workload.workloads_of(job, self.world)
        if not workloads and not mark(job, PRIORITY_CLASS):
            return self.violation(f"{named(job)} was queued, yet got no Workload:", job.line("waits for a Workload"))
        if not (wl := next(filter(in_force, workloads), None)) or _KIND.suspended(job.object):
            return None
        if key_of(job) in self._delayed:
            self.leave(job, "an evaluation that was resumed before its earlier pod had gone")
            return None
        lines = wl.line("admitted"), job.line(f"suspend=false, state={state(job.object)}")
        return self.violation(f"{named(job)} was admitted, yet got no pod:", *lines)


class DeletedEvaluationGoes(Debtor):
    id = "deleted-evaluation-goes"
    claim = "a deleted LMEvalJob loses the operator's finalizer"
    source = "https://kubernetes.io/docs/concepts/overview/working-with-objects/finalizers/"
    component = "trustyai"
    watches = frozenset({"LMEvalJob"})

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        self.weigh(change)
        return ()

    def owed(self, job: Change) -> Violation | None:
        if not terminating(job) or _FINALIZER not in dig(job.object, "metadata", "finalizers", default=()):
            return None
        self.count(job)
        return self.violation(
            f"{named(job)} was deleted, yet it kept the finalizer {_FINALIZER}:", job.line("terminating")
        )
