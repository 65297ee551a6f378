"""What the generic invariants cannot tell from a TrainJob alone, and its JobSet shows."""

from collections.abc import Iterator

from abeyance.history import Change, Obj, Violation
from abeyance.judge.quantity import format_quantity
from abeyance.judge.requests import pod_requests
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import JobChecker


class TrainJobRunsWhatWasAdmitted(JobChecker):
    """Kueue and the Trainer each apply a TrainJob's overrides to its runtime, and must come to the same pods."""

    id = "trainjob-runs-what-was-admitted"
    claim = "a TrainJob's JobSet starts with the pod sets that its Workload was admitted for"
    source = f"{DOCS}/tasks/run/trainjobs/"
    exceptions = "Requests, in a namespace with a LimitRange."
    component = "trainer"
    remembers = frozenset({"LimitRange"})

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind != "JobSet" or not self._released(change, before):
            return
        for job in self.owners(change):
            if job.kind != "TrainJob" or not self.queued(job) or not (admissions := self.admissions(job)):
                continue
            self.count(job)
            weighed = not self.seen["LimitRange"].names(job.cluster, job.namespace)
            runs = _shape(dict(self.kinds["JobSet"].pod_sets(change.object) or {}), weighed)
            admitted = [_shape(_pod_sets(each.object), weighed) for each in admissions]
            if runs not in admitted and self.first(job):
                yield self.violation(
                    f"{named(job)} started something other than it was admitted for:",
                    admissions[0].line(f"admitted for {admitted[0]}"),
                    change.line(f"started with {runs}"),
                )

    def _released(self, job_set: Change, before: Change | None) -> bool:
        suspended = self.kinds["JobSet"].suspended
        return not suspended(job_set.object) and (suspended(before.object) if before else job_set.op == "created")


def _pod_sets(wl: Obj) -> dict[str, tuple[int, Obj]]:
    return {each["name"]: (each.get("count", 1), each["template"]["spec"]) for each in wl["spec"]["podSets"]}


def _shape(pod_sets: dict[str, tuple[int, Obj]], weighed: bool) -> str:
    def pod(spec: Obj) -> str:
        asked = sorted(pod_requests(spec).items()) if weighed else []
        return ", ".join(f"{name}={format_quantity(amount)}" for name, amount in asked if amount) or "pod"

    return "; ".join(f"{size} x {pod(spec)} ({name})" for name, (size, spec) in sorted(pod_sets.items()))
