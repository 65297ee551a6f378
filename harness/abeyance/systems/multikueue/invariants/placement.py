"""A dispatched job runs in one place, and only once the manager has quota for it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from abeyance.history import Change, Header, Violation, World, describe
from abeyance.judge.job_kind import job_kind
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.kueue.invariants.jobs import JobChecker, terminating
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.multikueue.invariants.checker import CONCEPT, FleetChecker, Name, has_manager, is_job, name_of
from abeyance.systems.multikueue.kinds import chosen_worker, delegated


@dataclass(slots=True)
class _Run:
    start: Change
    stop: Change | None = None


class OneWorkerAtATime(FleetChecker):
    id = "one-worker-at-a-time"
    claim = "a job runs on one worker at a time"
    source = f"{CONCEPT}#job-flow"
    exceptions = "A copy on a worker that was cut off; an overlap that no survey saw."
    watches, watches_jobs = frozenset(), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._runs: dict[Name, list[_Run]] = defaultdict(list)

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if is_job(change) and self.is_copy(change):
            kind, runs = job_kind(change.kind), self._runs[name_of(change)]
            stopped = terminating(change) or kind.suspended(change.object) or kind.result(change.object)
            current = next((each for each in runs if each.start.uid == change.uid and not each.stop), None)
            if current and stopped:
                current.stop = change
            elif not current and not stopped:
                self.judged += not runs
                runs.append(_Run(change))
        yield from ()

    def end(self, t: float) -> Iterator[Violation]:
        for runs in self._runs.values():
            # A manager cannot stop a copy that it cannot reach.
            reachable = [each for each in runs if each.start.cluster not in self.cut_off]
            if pair := next(filter(self._overlap, itertools.combinations(reachable, 2)), None):
                first, second = (each.start for each in pair)
                summary = f"{first.subject} ran on {first.cluster} and {second.cluster} at once:"
                yield self.violation(summary, first.line("unsuspended"), second.line("unsuspended"))

    def _overlap(self, pair: tuple[_Run, _Run]) -> bool:
        surveys = self.surveys.all()
        return any(all(each.follows(run.start) and each.precedes(run.stop) for run in pair) for each in surveys)


class NoPodOnManager(JobChecker):
    id = "no-pod-on-manager"
    claim = "a job that is left to MultiKueue starts no pod on the manager"
    source = f"{CONCEPT}#manager-cluster"
    exceptions = "Jobs of the manager's other queues."

    @classmethod
    def concerns(cls, header: Header) -> bool:
        return has_manager(header)

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.cluster not in self.header.clusters or self.header.clusters[change.cluster].role != "manager":
            return
        if is_job(change) and delegated(change.object):
            self.count(change)
        for job in self.ancestors(change) if self.starts(change, before) else ():
            assigned = any(chosen_worker(each.object) for each in self.workloads(job))
            if (assigned or delegated(job.object)) and self.first(job):
                yield self.violation(
                    f"{named(job)} was a worker's to run, yet:", job.line("left to MultiKueue"), change.line("started")
                )


class DispatchAfterReservation(FleetChecker):
    """A Workload reaches no worker before its first reservation on the manager."""

    id = "dispatch-after-reservation"
    claim = "nothing is sent to a worker before the manager has reserved quota for it"
    source = f"{CONCEPT}#job-flow"
    exceptions = "A Workload older than the recording; an order that no survey proves."
    watches = frozenset({"Workload"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._sent: dict[Name, Change] = {}
        self._waiting: dict[Name, Change] = {}
        self._reserved: dict[Name, Change] = {}

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        name = name_of(change)
        if self.is_copy(change) and change.op == "created":
            self._sent.setdefault(name, change)
        # One that was there before the recording may have had a reservation then.
        elif self.on_manager(change) and (workload.reserved(change.object) or change.op == "found"):
            self._reserved.setdefault(name, change)
        elif self.on_manager(change) and name not in self._reserved:
            self._waiting[name] = change
        yield from ()

    def end(self, t: float) -> Iterator[Violation]:
        for name, copy in self._sent.items():
            if not (original := self._waiting.get(name)):
                continue
            self.judged += 1
            if any(each.follows(copy) and each.precedes(self._reserved.get(name)) for each in self.surveys.all()):
                summary = f"{named(original)} had no quota yet:"
                yield self.violation(summary, original.line(describe(original) or "waiting"), copy.line("created"))
