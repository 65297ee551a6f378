"""A job that a worker could take is sent there, and the manager then keeps up with it."""

from collections.abc import Iterable, Iterator

from abeyance.history import Change, Header, Note, Obj, Violation, World, dig, is_true, owner_uids
from abeyance.judge.job_kind import job_kind
from abeyance.systems.kueue.invariants.checker import kueue_config, named
from abeyance.systems.kueue.invariants.jobs import PREBUILT, elastic, mark, terminating
from abeyance.systems.kueue.invariants.load import holds
from abeyance.systems.kueue.invariants.promises.promise import Debtor, in_force
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.multikueue.invariants.checker import CONCEPT, FleetChecker, is_job
from abeyance.systems.multikueue.kinds import CONTROLLER, chosen_worker, is_copy, status_of

_ALL_AT_ONCE = "kueue.x-k8s.io/multikueue-dispatcher-all-at-once"
_INCREMENTAL = "kueue.x-k8s.io/multikueue-dispatcher-incremental"


class _Progress(FleetChecker, Debtor):
    """Its subjects are the manager's Workloads."""

    source = f"{CONCEPT}#job-flow"
    watches, watches_jobs = frozenset({"Workload", "LocalQueue", "MultiKueueCluster", "AdmissionCheck"}), True

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.manager = next(name for name, each in header.clusters.items() if each.role == "manager")
        self.workers = [name for name, each in header.clusters.items() if each.role == "worker"]
        self._lost_a_worker = False

    def notice(self, note: Note) -> None:
        super().notice(note)
        if note.what == "fault" and self.cut_off:
            self._weigh_all()

    def step(self, change: Change, before: Change | None) -> Iterable[Violation]:
        if change.kind in ("MultiKueueCluster", "AdmissionCheck"):
            if change.kind == "MultiKueueCluster" and before and _active(before) and not _active(change):
                self._lost_a_worker = True
            self._weigh_all()
        elif change.kind == "Workload" and self.on_manager(change):
            self.weigh(change)
        elif change.kind != "Pod":
            for each in self._originals(change):
                self.weigh(each)
        return ()

    def _weigh_all(self) -> None:
        for each in self.world.all(self.manager, "Workload"):
            self.weigh(each)

    def _originals(self, change: Change) -> list[Change]:
        if self.on_manager(change):
            return workload.workloads_of(change, self.world)
        if change.kind == "LocalQueue":
            return list(self.world.all(self.manager, "Workload")) if change.op != "changed" else []
        if is_job(change) and (job := self.counterpart(change, self.manager)):
            return workload.workloads_of(job, self.world)
        name = change.name if change.kind == "Workload" else mark(change, PREBUILT)
        original = self.world.get(self.manager, "Workload", name, change.namespace)
        return [original] if original else []

    def job(self, wl: Change) -> Change | None:
        """The job for which the Workload holds quota, if it is MultiKueue's to run and nothing excuses a delay."""
        obj = wl.object
        if not holds(obj) or workload.evicted(obj) or not workload.active(obj) or terminating(wl) or elastic(wl):
            return None
        job = self.world.by_uid(wl.cluster, next(iter(owner_uids(obj)), ""))
        if not job or not self.is_original(job) or terminating(job):
            return None
        if self.cut_off or self._lost_a_worker:
            self.leave(wl, "progress after a worker was lost, since the manager backs off for minutes")
            return None
        return job

    def cluster(self, alias: str) -> str:
        """The recorded worker that an active MultiKueueCluster is named after, or the empty string."""
        member = self.world.get(self.manager, "MultiKueueCluster", alias)
        names = [each for each in self.workers if f"-{alias}".endswith(f"-{each}")]
        return max(names, key=len, default="") if member and _active(member) else ""

    def counterpart(self, original: Change, cluster: str) -> Change | None:
        return self.world.get(cluster, original.kind, original.name, original.namespace)


class ReservedJobIsDispatched(_Progress):
    id = "reserved-job-is-dispatched"
    claim = "a job with quota on the manager is offered to its workers, and created on one that admits it"
    exceptions = (
        "After a worker was lost; a worker that lacks the queue or has a namesake; a MultiKueueCluster whose name "
        "does not end in its cluster's; another check that is not Ready; elastic jobs and plain pods."
    )

    def owed(self, wl: Change) -> Violation | None:
        if not (job := self.job(wl)) or job_kind(job.kind).result(job.object) or not self._its_turn(wl):
            return None
        self.count(wl)
        fault = self._fault(wl, job)
        if not fault:
            return None
        return self.violation(f"{named(job)} had quota, yet {fault}:", wl.line("holds quota"))

    def _its_turn(self, wl: Change) -> bool:
        """Whether MultiKueue's check works and has not said no, and every other check has said yes."""
        ours = False
        for state in dig(wl.object, "status", "admissionChecks", default=()):
            check = self.world.get(wl.cluster, "AdmissionCheck", state["name"])
            if check and dig(check.object, "spec", "controllerName") == CONTROLLER:
                ours = _active(check) and state["state"] in ("Pending", "Ready")
            elif state["state"] != "Ready":
                return False
        return ours

    def _fault(self, wl: Change, job: Change) -> str:
        chosen = chosen_worker(wl.object)
        aliases = [chosen] if chosen else dig(wl.object, "status", "nominatedClusterNames", default=())
        if not aliases:
            config = kueue_config(self.header, wl.cluster)
            built_in = dig(config, "multiKueue", "dispatcherName", default=_ALL_AT_ONCE) in (_ALL_AT_ONCE, _INCREMENTAL)
            offered = any(self.counterpart(wl, each) for each in self.workers)
            return "no worker was nominated" if built_in and not offered else ""
        clusters = [cluster for alias in aliases if (cluster := self.cluster(alias))]
        # A worker that lacks the namespace, or has objects of its own by these names, makes every attempt fail.
        if not clusters or not all(self._could_take(each, wl, job) for each in clusters):
            self.leave(wl, "dispatch to a worker that is not recorded, lacks the queue or has a namesake")
            return ""
        copies = {each: self.counterpart(wl, each) for each in clusters}
        if admitting := [name for name, copy in copies.items() if copy and in_force(copy)]:
            if not any(self.counterpart(job, each) for each in admitting):
                return f"was not created on {admitting[0]}, which had admitted it"
            return "" if chosen else f"was not assigned to {admitting[0]}, which had admitted it"
        missing = [name for name, copy in copies.items() if not copy]
        # Once a worker has reserved quota, the other copies may go.
        settled = chosen or any(copy and workload.reserved(copy.object) for copy in copies.values())
        return f"was not offered to {missing[0]}" if missing and not settled else ""

    def _could_take(self, cluster: str, wl: Change, job: Change) -> bool:
        queue = self.world.get(cluster, "LocalQueue", dig(wl.object, "spec", "queueName", default=""), wl.namespace)
        namesakes = (self.counterpart(each, cluster) for each in (wl, job))
        return bool(queue) and all(is_copy(each.object) for each in namesakes if each)


class StatusConverges(_Progress):
    id = "status-converges"
    claim = "at rest, an unsuspended job on the manager has the status of its copy"
    exceptions = "After a worker was lost; elastic jobs and plain pods."

    def owed(self, wl: Change) -> Violation | None:
        job, cluster = self.job(wl), self.cluster(chosen_worker(wl.object))
        if not job or not cluster or not in_force(wl) or job_kind(job.kind).suspended(job.object):
            return None
        copy = self.counterpart(job, cluster)
        if not copy or not is_job(copy) or not is_copy(copy.object) or terminating(copy):
            return None
        self.count(wl)
        theirs, ours = status_of(copy.object), status_of(job.object)
        if not (fields := ", ".join(_differing(theirs, ours))):
            return None
        return self.violation(
            f"{named(job)} did not take the status that its copy on {cluster} had at version {copy.rv}:",
            copy.line("has the newer status"),
            job.line(f"differs in {fields}"),
        )


def _active(subject: Change) -> bool:
    return not terminating(subject) and is_true(subject.object, "Active")


def _differing(theirs: Obj, ours: Obj) -> Iterator[str]:
    return (field for field in sorted(theirs.keys() | ours.keys()) if theirs.get(field) != ours.get(field))
