"""Work that is held does not start."""

from collections.abc import Iterator
from dataclasses import dataclass

from abeyance.history import Change, ClusterInfo, Header, Violation, World, describe
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import JobChecker, terminating
from abeyance.systems.kueue.kinds import workload


@dataclass(slots=True)
class _Suspension:
    began: Change
    when: float
    #: The version in which the job's controller confirmed it.
    confirmed: Change | None = None


class SuspendedStartsNoPod(JobChecker):
    """A suspended or unadmitted job starts no pod. A plain pod stays gated until it is admitted."""

    id = "suspended-starts-no-pod"
    claim = "a suspended or unadmitted job starts no pod"
    source = "https://kubernetes.io/docs/concepts/workloads/controllers/job/#suspending-a-job"
    exceptions = (
        "A suspension that the job's controller has not yet confirmed. The unadmitted half binds only queued jobs "
        "that are not being deleted, nor suspended after an eviction."
    )
    component = ""

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._suspensions: dict[tuple[str, str], _Suspension] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind in self.kinds:
            self._track(change, before)
        if not self.starts(change, before):
            return
        started = change.line(f"ungated{self.outdated(change)}" if before else "created")
        for depth, above in enumerate(self.ancestors(change)):
            held = self._suspensions.get((above.cluster, above.uid))
            if not held:
                continue
            throughout = held.began.op == "created"
            # A parent's confirmation says nothing of what the controller of its child job has seen.
            if throughout or (held.confirmed and depth == 0) or self.clock.past(held.when):
                if self.first(above):
                    yield self.violation(
                        f"{named(above)} was suspended{' throughout' if throughout else ''}, yet:",
                        held.began.line("suspend=true" if held.began.op == "changed" else describe(held.began)),
                        *([held.confirmed.line("reported suspended")] if held.confirmed else []),
                        started,
                        hint=self.kinds[above.kind].why_not_held(
                            self.header.clusters.get(above.cluster, ClusterInfo())
                        ),
                    )
                return
        # Kueue lets go of a job that is being deleted.
        if (job := self.queued_job(change)) and not terminating(job):
            self.count(job)
            # After an eviction, the job's controller has a grace of its own in which to learn of the suspension.
            stopping = (job.cluster, job.uid) in self._suspensions and any(
                workload.evicted(each.object) for each in self.workloads(job)
            )
            if not self.admissions(job) and not stopping and self.first(job):
                yield self.violation(f"{named(job)} was not admitted, yet:", *self.why_unadmitted(job), started)

    def _track(self, job: Change, before: Change | None) -> None:
        kind, key = self.kinds[job.kind], (job.cluster, job.uid)
        if job.op == "deleted" or not kind.suspended(job.object):
            self._suspensions.pop(key, None)
            return
        self.count(job)
        if key not in self._suspensions:
            self._suspensions[key] = _Suspension(job, self.clock.now)
        # A report left over from an earlier suspension confirms nothing.
        elif before and kind.reports_suspended(job.object) and not kind.reports_suspended(before.object):
            self._suspensions[key].confirmed = job


class UnsuspendedOnlyAfterAdmission(JobChecker):
    """A queued job is unsuspended only while its Workload is admitted. A job that was never admitted gets no grace."""

    id = "unsuspended-only-after-admission"
    claim = "a queued job is unsuspended only while its Workload is admitted"
    source = f"{DOCS}/concepts/admission/"
    exceptions = "Finished and terminating jobs."

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        kind = self.kinds.get(change.kind)
        # Ungating a plain pod starts it, which suspended-starts-no-pod judges.
        if not kind or change.kind == "Pod" or terminating(change) or kind.result(change.object):
            return
        if self.gates_pods(change) or not self.queued(change):
            return
        was_held = kind.suspended(before.object) if before else change.op == "created"
        if was_held or kind.suspended(change.object):
            self.count(change)
        if not was_held or kind.suspended(change.object) or self.admissions(change, by_kueue=True):
            return
        if self.first(change):
            yield self.violation(
                f"{named(change)} was not admitted, yet:",
                *self.why_unadmitted(change),
                change.line("suspend=false" if before else "created, suspend=false"),
            )
