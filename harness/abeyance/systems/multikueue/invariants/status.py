"""A manager's job takes its worker's status, but not too early."""

import json
from collections import defaultdict
from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, condition, dig, owner_uids
from abeyance.judge.job_kind import job_kind
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.multikueue.invariants.checker import CONCEPT, FleetChecker, Name, is_job, name_of
from abeyance.systems.multikueue.invariants.rules import StatusRule, status_rule
from abeyance.systems.multikueue.kinds import status_of


class _StatusChecker(FleetChecker):
    watches, watches_jobs = frozenset(), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Every version of every copy. Equal content shows where a status came from, whatever arrived first.
        self.copies: dict[Name, list[Change]] = defaultdict(list)

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if is_job(change) and self.is_copy(change):
            self.copies[name_of(change)].append(change)
        elif self.on_manager(change):
            self.follow(change, before)
        yield from ()

    def follow(self, change: Change, before: Change | None) -> None:
        """Take note of a change on the manager."""

    def sources(self, job: Change) -> list[Change]:
        return [each for each in self.copies[name_of(job)] if _status(each) == _status(job)]


class StatusWhileSuspended(_StatusChecker):
    id = "status-while-suspended"
    claim = "a suspended job on the manager takes from its worker only the status that its release allows"
    source = "https://github.com/kubernetes-sigs/kueue/pull/4070"
    exceptions = "Kueue's own `Suspended` condition, and its clearing of `startTime`."

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._writes: dict[str, list[tuple[Change, Change]]] = {}

    def follow(self, change: Change, before: Change | None) -> None:
        if not self.is_original(change) or not job_kind(change.kind).suspended(change.object):
            return
        if change.uid not in self._writes:
            self._writes[change.uid] = []
            self.judged += 1
            rule, why = self._rule(change), self._why(change)
            self.notices.append(f'{self.id}: rule "{rule.name}" applied to {change.kind} ({why}): {rule.text}')
        # Kueue itself clears `startTime` when it stops a job.
        if before and _status(change) not in (_status(before), _without(_status(before), "startTime")):
            self._writes[change.uid].append((before, change))

    def end(self, t: float) -> Iterator[Violation]:
        for writes in self._writes.values():
            if early := next((pair for pair in writes if self._forbidden(*pair)), None):
                before, job = early
                rule = self._rule(job)
                yield self.violation(
                    f'{named(job)} was suspended. By rule "{rule.name}" ({self._why(job)}), {rule.text}, yet:',
                    before.line("suspend=true"),
                    *(each.line("has this status") for each in self.sources(job)[:1]),
                    job.line(f"took the status {_brief(job)}"),
                )

    def _forbidden(self, before: Change, job: Change) -> bool:
        rule, kind, sources = self._rule(job), job_kind(job.kind), self.sources(job)
        if rule.copies or (rule.while_active and _status(before).get("active")):
            return False
        if rule.once_stopped and any(kind.suspended(each.object) or kind.result(each.object) for each in sources):
            return False
        # The version that it came from may be later than the worker's closing fence.
        if rule.once_stopped and not self.surveys.closing.follows(job):
            return False
        began = kind.started(job.object) and not kind.started(before.object)
        return began or (any(map(_status, sources)) and not (rule.once_stopped and not kind.started(job.object)))

    def _rule(self, job: Change) -> StatusRule:
        return status_rule(self.header, job.cluster, job.kind)

    def _why(self, job: Change) -> str:
        version = self.header.clusters[job.cluster].components["kueue"].version
        return "--strict-status" if self.header.options.get("strict_status") else f"Kueue {version or 'at its newest'}"


class FinalStatusEqualsWorkers(_StatusChecker):
    """Once its Workload has succeeded or failed, the manager's job has the status of a finished copy."""

    id = "final-status-equals-workers"
    claim = "a job that has finished on a worker ends with the same status on the manager"
    source = f"{CONCEPT}#job-flow"
    exceptions = "A zero and an absent field are equal."
    watches, watches_jobs = frozenset({"Workload"}), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self._latest: dict[str, Change] = {}
        #: By the job's UID, the version in which its Workload finished. The last sync comes before that.
        self._finished: dict[str, Change] = {}

    def follow(self, change: Change, before: Change | None) -> None:
        if self.is_original(change):
            self._latest[change.uid] = change
        elif change.kind == "Workload" and before and workload.finished(change.object):
            reason = dig(condition(change.object, "Finished"), "reason")
            for uid in owner_uids(change.object) if reason in ("Succeeded", "Failed") else ():
                self._finished.setdefault(uid, change)

    def end(self, t: float) -> Iterator[Violation]:
        for uid, finish in self._finished.items():
            if not (job := self._latest.get(uid)):
                continue
            ended = [each for each in self.copies[name_of(job)] if job_kind(job.kind).result(each.object)]
            if any(_status(each) == _status(job) for each in ended):
                self.judged += 1
            elif self.surveys.closing.follows(finish) and self.surveys.closing.follows(job):
                self.judged += 1
                yield self.violation(
                    f"{named(job)} did not end with the status of a finished copy:",
                    *(each.line(f"ended with {_brief(each)}") for each in ended[-1:]),
                    finish.line("finished"),
                    job.line(f"was left with {_brief(job)}"),
                )


def _status(job: Change) -> Obj:
    return status_of(job.object)


def _without(status: Obj, key: str) -> Obj:
    return {name: value for name, value in status.items() if name != key}


def _brief(job: Change) -> str:
    true = [each["type"] for each in dig(job.object, "status", "conditions", default=()) if each["status"] == "True"]
    fields = _without(_status(job), "conditions").items()
    shown = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in fields]
    return ", ".join(true + shown) or "no status"
