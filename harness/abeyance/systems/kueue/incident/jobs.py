"""Each job of a dump, and the step at which it stands: its Workload, its admission, its start, or its pods."""

from collections.abc import Iterator
from dataclasses import replace

from abeyance.history import dig, owner_uids
from abeyance.judge.job_kind import QUEUE_LABEL, job_kinds
from abeyance.systems.kueue.incident.dump import GRACE, Dump, is_dated
from abeyance.systems.kueue.incident.edits import owner_name
from abeyance.systems.kueue.incident.pods import empty_flavors, live, why_pods_wait
from abeyance.systems.kueue.incident.queued import why_unadmitted
from abeyance.systems.kueue.incident.reason import Reason, Standing
from abeyance.systems.kueue.incident.trials import Trials
from abeyance.systems.kueue.invariants.jobs import (
    NAME_LABEL,
    NOT_SYSTEM,
    POD_GROUP,
    PREBUILT,
    elastic,
    mark,
    terminating,
)
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of, satisfies
from abeyance.systems.kueue.invariants.promises.promise import owner_references
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.saved import Item
from abeyance.systems.kueue.saved.shapes import GROUP
from abeyance.systems.kueue.saved.words import nearest

_SEE_KUEUE = ("see that Kueue's controller runs, and read its log and the job's events",)


class Jobs:
    def __init__(self, dump: Dump) -> None:
        self._dump, self._saved = dump, dump.saved
        # Its Workloads and gated pods speak for a job that is never suspended.
        self._kinds = {name: kind for name, kind in job_kinds().items() if kind.suspend_path}
        self.trials = Trials(dump)

    def reasons(self) -> Iterator[tuple[str, Reason]]:
        """A Workload speaks for its job, even for one of a kind that is not in the dump."""
        dump = self._dump
        jobs = [each for kind in self._kinds for each in self._saved.all(kind)]
        owners = {wl.change.uid: job for job in jobs for wl in dump.workloads_of(job)}
        for wl in self._saved.all("Workload"):
            job = owners.get(wl.change.uid)
            superseded = job and any(not workload.finished(each.object) for each in dump.workloads_of(job))
            if not (workload.finished(wl.object) and superseded):
                yield _subject(wl, job), self._with_workload(wl, job if len(owner_uids(wl.object)) < 2 else None)
        for job in jobs:
            if not dump.workloads_of(job) and self._stands_alone(job):
                yield job.subject, self._without_workload(job)

    def _stands_alone(self, job: Item) -> bool:
        """Whether it is a job in its own right, and no part of another."""
        if job.kind == "Pod":
            return self._kinds["Pod"].suspended(job.object)
        above = any(each.kind in self._kinds for each in self._dump.owners(job))
        return not (above or any(map(self._dump.has_workload, owner_uids(job.object))))

    def _with_workload(self, wl: Item, job: Item | None) -> Reason:
        if workload.finished(wl.object):
            return Reason(Standing.FINISHED)
        kind = job and self._kinds[job.kind]
        if terminating(wl.change) and not self._dump.owners(wl):
            finalizers = dig(wl.object, "metadata", "finalizers", default=())
            gone = not live(self._dump.pods_under(owner_uids(wl.object), wl)) and self._dump.has("Pod")
            gone = gone and all(
                self._dump.has(each["kind"]) and each["kind"] in self._kinds for each in owner_references(wl.change)
            )
            if gone and f"{GROUP}/resource-in-use" in finalizers and self._dump.settled_for(wl):
                return _stuck(f"it is deleted, and Kueue's finalizer still keeps {wl.subject}")
            return Reason(Standing.WAITING, "it is being deleted")
        if job and kind and kind.result(job.object):
            keeps = workload.reserved(wl.object) and not kind.reruns and job.kind != "Pod"
            if keeps and self._dump.settled_for(job, wl):
                return _stuck(f"it has ended, and {wl.subject} still holds its quota")
            return Reason(Standing.FINISHED)
        if workload.admitted(wl.object) and not workload.evicted(wl.object) and workload.active(wl.object):
            return self._admitted(wl, job)
        if job and kind and not kind.suspended(job.object) and not terminating(job.change) and not elastic(job.change):
            alone = len(self._dump.workloads_of(job)) == 1 and not mark(job.change, POD_GROUP)
            # With no managedFields, a deactivation has no time, and a job's start has one only once it has started.
            dated = (is_dated(job) or kind.started(job.object)) and (is_dated(wl) or workload.active(wl.object))
            if alone and job.kind != "Pod" and dated and self._dump.settled_for(job, wl):
                return _stuck(f"it is not suspended, though {wl.subject} is not admitted or is evicted")
        return why_unadmitted(self._dump, self.trials, wl)

    def _admitted(self, wl: Item, job: Item | None) -> Reason:
        dump, kind = self._dump, job and self._kinds[job.kind]
        if cluster := dig(wl.object, "status", "clusterName"):
            if job and kind and (kind.suspended(job.object) or not kind.started(job.object)):
                return Reason(Standing.WAITING, f"MultiKueue has sent it to the cluster {cluster}: check that one")
            return Reason(Standing.RUNNING)
        if job and kind and kind.suspended(job.object) and not terminating(job.change):
            why = f"{wl.subject} is admitted, and the job is still suspended"
            if (is_dated(job) or kind.reports_suspended(job.object)) and dump.settled_for(job, wl):
                return _stuck(why)
            return _early(why)
        if pods := live(dump.pods_under(owner_uids(wl.object), wl)):
            return why_pods_wait(dump, pods, wl)
        if job and dig(job.object, "status", "ready"):
            return Reason(Standing.RUNNING)
        if findings := empty_flavors(dump, wl):
            return Reason(Standing.MISTAKE, f"it is admitted, but {findings[0].cause}", [findings[0].fix])
        reason = self._podless(job)
        return replace(reason, why=f"it is admitted, but {reason.why}")

    def _podless(self, job: Item | None) -> Reason:
        if not self._dump.has("Pod") or (job and dig(job.object, "status", "active")):
            return Reason(Standing.UNKNOWN, "the dump lacks its pods")
        fix = "read the job's events: a ResourceQuota or a webhook may refuse its pods, or it backs off after a failure"
        return Reason(Standing.WAITING, "it has no pod", [fix])

    def _without_workload(self, job: Item) -> Reason:
        dump, kind = self._dump, self._kinds[job.kind]
        if kind.result(job.object) or terminating(job.change):
            return Reason(Standing.FINISHED)
        if not kind.suspended(job.object):
            if pods := live(dump.pods_under([job.change.uid])):
                return why_pods_wait(dump, pods, None)
            return Reason(Standing.RUNNING) if dig(job.object, "status", "ready") else self._podless(job)
        if reason := self._unmanaged(job):
            return reason
        if not dump.has("Workload") and not self._unknown_class(job):
            return Reason(Standing.UNKNOWN, "it is suspended, and the dump lacks Workloads")
        if reason := self._unknown_class(job) or self._waits_for_more(job):
            return reason
        why = "it is suspended, and Kueue has made no Workload for it"
        if not dump.whole:
            return Reason(Standing.UNKNOWN, f"{why}, or the dump lacks that", _SEE_KUEUE)
        return _stuck(why) if dump.settled_for(job) else _early(why)

    def _unmanaged(self, job: Item) -> Reason | None:
        config, framework = self._saved.config or {}, self._kinds[job.kind].framework
        if not (mark(job.change, QUEUE_LABEL) or config.get("manageJobsWithoutQueueName")):
            fix = f"label it {QUEUE_LABEL} with the name of a LocalQueue, or resume it yourself"
            return Reason(Standing.WAITING, "it is suspended and names no queue, so Kueue leaves it alone", [fix])
        if not config:
            return None
        frameworks = dig(config, "integrations", "frameworks", default=["batch/job"])
        external = [each.partition(".")[0] for each in dig(config, "integrations", "externalFrameworks", default=())]
        if job.kind != "Pod" and framework not in frameworks and job.kind not in external:
            fix = f"add {framework} to integrations.frameworks" if framework else "add it to externalFrameworks"
            return Reason(Standing.MISTAKE, f"it waits for Kueue, which has no integration for {job.kind}", [fix])
        namespace = self._saved.get("Namespace", job.namespace)
        labels = {**(labels_of(namespace.object) if namespace else {}), NAME_LABEL: job.namespace}
        rules = rules_of(dig(config, "managedJobsNamespaceSelector", default=NOT_SYSTEM))
        try:
            if all(satisfies(labels, each) for each in rules if namespace or each["key"] == NAME_LABEL):
                return None
        except Undecided:
            return None
        standing = Standing.MISTAKE if mark(job.change, QUEUE_LABEL) else Standing.WAITING
        why = f"it is suspended, and Kueue's managedJobsNamespaceSelector excludes the namespace {job.namespace}"
        return Reason(standing, why, ["label the namespace so that it is selected, or submit the job in another"])

    def _unknown_class(self, job: Item) -> Reason | None:
        """Kueue makes no Workload until the class exists. A WorkloadPriorityClass takes the place of the pods'."""
        pod_sets = (self._kinds[job.kind].pod_sets(job.object) or {}).values()
        of_pods = next(filter(None, (each.spec.get("priorityClassName") for each in pod_sets)), "")
        own = mark(job.change, f"{GROUP}/priority-class")
        kind, name = ("WorkloadPriorityClass", own) if own else ("PriorityClass", of_pods)
        if not name or self._saved.get(kind, name) or not self._dump.has(kind):
            return None
        near = nearest(name, (each.name for each in self._saved.all(kind)))
        return Reason(
            Standing.MISTAKE,
            f"it names {kind} {name}, which does not exist, so Kueue makes no Workload for it",
            [f"name {near} instead, or create it" if near else "create it, or name another"],
        )

    def _waits_for_more(self, job: Item) -> Reason | None:
        if name := mark(job.change, PREBUILT):
            why = f"it names the prebuilt Workload {name}, which has not been made"
            return Reason(Standing.WAITING, why, ["create it, or name another"])
        if group := mark(job.change, POD_GROUP):
            size = mark(job.change, f"{GROUP}/pod-group-total-count")
            why = f"its group {group} has no Workload, which Kueue makes once all {size} pods exist"
            return Reason(Standing.WAITING, why, ["create the rest of the group"])
        if parents := [each for each in owner_references(job.change) if each["kind"] != "CronJob"]:
            return Reason(Standing.UNKNOWN, f"it has no Workload, nor has its owner, a {parents[0]['kind']}")
        return None


def _subject(wl: Item, job: Item | None) -> str:
    owners = owner_references(wl.change)
    if len(owners) == 1:
        return f"{owners[0]['kind']} {wl.namespace}/{owner_name(wl.object)}"
    return job.subject if job and not owners else wl.subject


def _stuck(why: str) -> Reason:
    return Reason(Standing.STUCK, f"{why}, with no change for over {GRACE} s", _SEE_KUEUE)


def _early(why: str) -> Reason:
    return Reason(Standing.UNKNOWN, f"{why}; that may have been so for less than {GRACE} s: take another dump")
