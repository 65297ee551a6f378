"""A job has one Workload, and ends once."""

from collections.abc import Iterator

from abeyance.history import Change, Violation, condition, describe, dig
from abeyance.judge.grace import GRACE
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import JobChecker, elastic, terminating
from abeyance.systems.kueue.kinds import workload


class OneWorkloadPerJob(JobChecker):
    """A queued job's second live Workload goes within the grace. One with several groups has one for each."""

    id = "one-workload-per-job"
    claim = "a queued job has at most one live Workload"
    source = f"{DOCS}/concepts/workload/"
    exceptions = "Elastic jobs."
    # Anyone can create a second one; the promise is that Kueue removes it.

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Workload":
            for job in {each.uid: each for wl in (before, change) if wl for each in self.owners(wl)}.values():
                self._weigh(job)
        elif change.op == "found" or self.gates_pods(change) or (change.cluster, change.uid) in self.suspicions:
            self._weigh(change)
        yield from ()

    def _weigh(self, job: Change) -> None:
        owned = workload.workloads_of(job, self.world)
        live = [each for each in owned if not terminating(each) and not workload.finished(each.object)]
        binds = bool(live) and self.queued(job) and not terminating(job) and not elastic(job)
        if binds:
            self.count(job)
        if not binds or len(live) <= max(1, self.kinds[job.kind].workload_count(job.object)):
            if self.suspicions.close((job.cluster, job.uid)):
                self.unmark(job)
        elif self.first(job):
            lines = (each.line(describe(each) or "live") for each in live)
            summary = f"{named(job)} kept {len(live)} live Workloads for over {GRACE:g} s:"
            self.suspicions.add((job.cluster, job.uid), self.violation(summary, *lines))


class FinishedStaysFinished(JobChecker):
    id = "finished-stays-finished"
    claim = "a finished job or Workload stays finished, and starts no more pods"
    source = "https://kubernetes.io/docs/concepts/workloads/controllers/job/#terminal-job-conditions"
    exceptions = "Pods that Kueue does not queue."

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if self.starts(change, before):
            for job in self.owners(change):
                if job.kind != "Pod" and (result := self._result(job)) and self.first(job):
                    yield self.violation(f"{named(job)} had {result}, yet:", job.line(result), change.line("started"))
        if change.kind == "Pod" and not self.queued(change):
            return
        result = self._result(change)
        if result:
            self.count(change)
        if before and (earlier := self._result(before)) and earlier != result and self.first(change):
            now = result or f"unfinished again{_by_scheduler(before, change)}"
            yield self.violation(f"{named(change)} had {earlier}, yet:", before.line(earlier), change.line(now))

    def _result(self, subject: Change) -> str | None:
        if subject.kind == "Workload":
            return "finished" if workload.finished(subject.object) else None
        kind = self.kinds[subject.kind]
        return None if kind.reruns else kind.result(subject.object)


def _by_scheduler(before: Change, wl: Change) -> str:
    """A remark on a Workload that finished while it waited, and so while the scheduler may have been trying it."""
    if wl.kind != "Workload" or workload.reserved(before.object):
        return ""
    if not workload.reserved(wl.object):
        return ", and waits for quota as it did before"
    why = {"OwnerNotFound": "its owner had gone", "OutOfSync": "its job had changed"}
    after = why.get(dig(condition(before.object, "Finished"), "reason"))
    return f", and was given quota after {after}" if after else ""
