"""Quota comes back when it is no longer needed, and not before."""

from collections import Counter
from collections.abc import Iterable, Iterator

from abeyance.history import Change, Header, Violation, World, condition, dig, owner_uids
from abeyance.systems.kueue.invariants.checker import DOCS, named
from abeyance.systems.kueue.invariants.jobs import POD_GROUP, elastic, mark, terminating
from abeyance.systems.kueue.invariants.promises.promise import (
    Key,
    Promise,
    elsewhere,
    group_size,
    in_force,
    key_of,
    phase,
    role,
    serving,
)
from abeyance.systems.kueue.kinds import workload


class QuotaComesBack(Promise):
    """Quota is released once its job has finished, has stopped after an eviction, is scaled to zero, or has gone with
    all its pods. So is that of a Job's or a pod group's succeeded pods.
    """

    id = "quota-comes-back"
    claim = "quota is released once its job has finished, stopped or gone, and so is that of pods that are done"
    source = f"{DOCS}/concepts/workload/#dynamic-reclaim"
    exceptions = (
        "A Workload that the garbage collector has yet to delete. Succeeded pods under partial admission, in a "
        "serving group, or with `ReclaimablePods` off."
    )

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: For each Workload, the jobs and pods that it has been for and that have not gone. Orphans have no owners.
        self._users: dict[Key, set[str]] = {}
        self._serves: dict[Key, Change] = {}

    def touched(self, change: Change, before: Change | None) -> Iterator[Change]:
        key = key_of(change)
        if change.kind == "Workload" and change.op == "deleted":
            self._users.pop(key, None)
        elif change.kind == "Workload":
            for job in self.owners(change):
                self._note(change, job)
        elif wl := self._serves.get(key):
            if change.op == "deleted" or (change.kind == "Pod" and self.kinds["Pod"].result(change.object)):
                self._users.get(key_of(wl), set()).discard(change.uid)
                del self._serves[key]
            yield wl
        elif change.kind == "Pod" and self.live(change):
            for job in self.ancestors(change):
                if wl := self._serves.get(key_of(job)):
                    self._note(wl, change)
        yield from super().touched(change, before)

    def _note(self, wl: Change, user: Change) -> None:
        self._users.setdefault(key_of(wl), set()).add(user.uid)
        self._serves[key_of(user)] = wl

    def owed(self, wl: Change) -> Violation | None:
        if wl.kind != "Workload" or terminating(wl) or workload.finished(wl.object) or not workload.reserved(wl.object):
            return None
        # While it still names an owner that has gone, it is the garbage collector's turn.
        if not owner_uids(wl.object) and self._users.get(key_of(wl)) == set():
            self.count(wl)
            summary = f"{named(wl)} kept its quota after its owner and all its pods had gone:"
            return self.violation(summary, wl.line("orphaned, and holds quota"))
        if idle := self.scaled_to_zero(wl):
            self.count(wl)
            summary = f"{named(wl)} kept its quota, though its job had no replicas:"
            return self.violation(summary, wl.line("holds quota"), idle.line("replicas=0"))
        jobs = self.jobs_of(wl)
        if not jobs or not all(map(self.managed, jobs)):
            return None
        # A deleted job takes its Workload with it. A group's outlives its pods.
        if all(map(terminating, jobs)) and not mark(jobs[0], POD_GROUP):
            return None
        self.count(wl)
        if self._done(jobs):
            why = "its job had finished"
        elif workload.evicted(wl.object) and self._stopped(wl, jobs):
            why = "it was evicted and its job had stopped"
        elif not (why := self._spare(wl, jobs)):
            return None
        return self.violation(f"{named(wl)} kept its quota, though {why}:", wl.line("holds quota"), jobs[-1].line(why))

    def _done(self, jobs: list[Change]) -> bool:
        first = jobs[0]
        if first.kind == "Pod" and serving(first):
            return False
        if first.kind == "Pod" and mark(first, POD_GROUP):
            if sum(phase(each) == "Succeeded" for each in jobs) == group_size(first) > 0:
                return True
            if not any(mark(each, "kueue.x-k8s.io/retriable-in-group") == "false" for each in jobs):
                return False
        return all(self.kinds[each.kind].result(each.object) for each in jobs)

    def _stopped(self, wl: Change, jobs: list[Change]) -> bool:
        for job in jobs:
            kind = self.kinds[job.kind]
            idle = not kind.started(job.object) or (kind.reports_suspended(job.object) and not elsewhere(wl))
            if job.kind != "Pod" and not (kind.suspended(job.object) and idle):
                return False
        pods = self.pods_of(wl)
        return all(self.suspended(each) or self.kinds["Pod"].result(each.object) for each in pods)

    def _spare(self, wl: Change, jobs: list[Change]) -> str:
        """Why some of its pods need no quota any more, or the empty string."""
        if not in_force(wl) or dig(self.config(wl.cluster), "featureGates", "ReclaimablePods") is False:
            return ""
        left = self._to_go(wl, jobs)
        for each in workload.assignments(wl.object):
            name, held = each["name"], workload.pods_held(wl.object, each)
            if held > left.get(name, held):
                if "minCount" not in workload.pod_set(wl.object, name):
                    return f"only {left[name]} of the {held} pods of {name} had yet to succeed"
                self.leave(wl, "reclaimable pods under partial admission")
        return ""

    def _to_go(self, wl: Change, jobs: list[Change]) -> dict[str, int]:
        """How many pods of each pod set have yet to succeed, where that can be told."""
        job = jobs[0]
        if job.kind == "Pod" and mark(job, POD_GROUP) and not serving(job):
            done = Counter(role(each) for each in jobs if phase(each) == "Succeeded")
            return {name: max(0, workload.pod_set(wl.object, name).get("count", 1) - n) for name, n in done.items()}
        if job.kind == "Job" and not elastic(job) and (succeeded := dig(job.object, "status", "succeeded")):
            spec = job.object["spec"]
            # With nothing left the job is about to finish, which releases all.
            if (left := dig(spec, "completions", default=spec.get("parallelism", 1)) - succeeded) > 0:
                return {"main": left}
        return {}


class QuotaKeptWhileNeeded(Promise):
    """A Workload does not finish before its job, or release its quota before its pods are told to stop."""

    id = "quota-kept-while-needed"
    claim = "a Workload does not finish or give up its quota while its job's pods run on"
    source = f"{DOCS}/concepts/workload/"
    exceptions = "Elastic jobs; a pod that has run for less than the grace; a deleted Workload; scaling to zero."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._running_since: dict[Key, float] = {}

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        super().step(change, before)
        if change.kind == "Pod" and self.live(change) and phase(change) == "Running":
            self._running_since.setdefault(key_of(change), self.clock.now)
        elif change.kind == "Pod":
            self._running_since.pop(key_of(change), None)
        elif before and workload.admitted(before.object) and not workload.reserved(change.object):
            yield from self._released(change)

    def _released(self, wl: Change) -> Iterator[Violation]:
        if terminating(wl) or elastic(wl) or self.scaled_to_zero(wl) or not (pods := self._running(wl)):
            return
        # A younger pod may be one that Kueue has not heard of.
        old = [each for each in pods if self.clock.past(self._running_since.get(key_of(each), self.clock.now))]
        if old and self.first(wl):
            summary = f"{named(wl)} gave up its quota before its pods were told to stop:"
            yield self.violation(summary, *(each.line("running") for each in old[:3]), wl.line("released its quota"))

    def owed(self, wl: Change) -> Violation | None:
        if wl.kind != "Workload" or not workload.finished(wl.object) or elastic(wl):
            return None
        if dig(condition(wl.object, "Finished"), "reason") not in ("Succeeded", "Failed"):
            return None
        pods = self._running(wl)
        # A finished job may leave pods behind, by its own policy.
        if not pods or not all(self.live(each) for each in self.jobs_of(wl) if each.kind != "Pod"):
            return None
        summary = f"{named(wl)} finished, yet its job did not:"
        return self.violation(summary, wl.line("finished"), *(each.line("runs on") for each in pods[:3]))

    def _running(self, wl: Change) -> list[Change]:
        jobs = self.jobs_of(wl)
        if not jobs or not all(map(self.queued, jobs)):
            return []
        self.count(wl)
        return list(filter(self.runs, self.pods_of(wl)))
