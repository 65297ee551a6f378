"""Which jobs Kueue manages, which job a pod belongs to, and which admissions may justify running it."""

from collections import deque
from dataclasses import dataclass

from abeyance.history import Change, Header, Line, Obj, World, describe, dig, owner_uids
from abeyance.judge.grace import Versions
from abeyance.judge.job_kind import QUEUE_LABEL, job_kinds
from abeyance.judge.sharing import once_per_change
from abeyance.systems.kueue.invariants.checker import Checker, kueue_config
from abeyance.systems.kueue.kinds import workload

PREBUILT = "kueue.x-k8s.io/prebuilt-workload-name"
POD_GROUP = "kueue.x-k8s.io/pod-group-name"
PRIORITY_CLASS = "kueue.x-k8s.io/priority-class"
#: On a pod that Kueue gates for a job above it: the name of that job's integration.
PARENT = "kueue.x-k8s.io/pod-suspending-parent"

NAME_LABEL = "kubernetes.io/metadata.name"
#: The namespaces that Kueue manages by default.
NOT_SYSTEM = {"matchExpressions": [{"key": NAME_LABEL, "operator": "NotIn", "values": ["kube-system", "kueue-system"]}]}

#: A cluster, and an owner's UID or a Workload's namespace/name.
_Key = tuple[str, str]


def mark(subject: Change, key: str) -> str:
    """The label or annotation of that name, or the empty string."""
    metadata = subject.object["metadata"]
    return str((metadata.get("labels") or {}).get(key) or (metadata.get("annotations") or {}).get(key) or "")


def elastic(job: Change) -> bool:
    return mark(job, "kueue.x-k8s.io/elastic-job") == "true"


def grouped_by_parent(pod: Change) -> bool:
    """Whether the pod's Workload is made for a job above it. A Deployment's pod has its own."""
    return mark(pod, PARENT) not in ("", "deployment")


def terminating(subject: Change) -> bool:
    return subject.op == "deleted" or "deletionTimestamp" in subject.object["metadata"]


@dataclass(slots=True)
class _Withdrawal:
    when: float
    keys: set[_Key]
    #: The last version that was admitted.
    wl: Change
    #: Kueue has stopped the job and released its quota, which shows that it knows.
    released: bool = False


class JobChecker(Checker):
    """A checker of every kind of job. It watches those, their pods and Workloads, and the kinds it remembers."""

    watches_jobs = True

    def __init_subclass__(cls) -> None:
        cls.watches = frozenset({"Pod", "Workload", *cls.remembers})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.kinds = job_kinds()
        self._pod_labels = {each.pod_label: name for name, each in self.kinds.items() if each.pod_label}
        self._never_suspended = {name for name, each in self.kinds.items() if not each.suspend_path} - {"Pod"}
        self._had_workload: set[_Key] = set()
        self._withdrawn: dict[_Key, deque[_Withdrawal]] = {}
        self._withdrawals: deque[_Withdrawal] = deque()
        #: By cluster and namespace, the jobs that were created queued, and so must have every pod gated.
        self._gating: dict[_Key, dict[str, Change]] = {}

    def remember(self, change: Change, before: Change | None) -> None:
        if self._withdrawals:
            self._expire()
        if change.kind == "Workload":
            self._follow(change, before)
        elif change.op == "deleted":
            self._had_workload.discard((change.cluster, change.uid))
        if change.kind in self._never_suspended:
            near = self._gating.setdefault((change.cluster, change.namespace), {})
            if terminating(change):
                near.pop(change.uid, None)
            elif change.op == "created" and self.queued(change):
                near[change.uid] = change
        super().remember(change, before)

    def remember_jobs(self) -> None:
        """Keep the believable versions of jobs in `self.seen`."""
        self.seen |= {kind: Versions(self.clock) for kind in self.kinds if kind != "Pod"}

    def owners(self, subject: Change) -> list[Change]:
        """The live jobs that own `subject` directly."""
        return [each for each in self.world.owners(subject) if each.kind in self.kinds]

    def lineage(self, pod: Change) -> list[Change]:
        """The jobs and pods above a pod, nearest first."""
        if "ownerReferences" not in pod.object["metadata"]:
            return []
        chain = [pod]
        while (owners := self.owners(chain[-1])) and all(each.uid != owners[0].uid for each in chain):
            chain.append(owners[0])
        return chain[1:] + self.wrappers(chain[-1], pod)

    def wrappers(self, top: Change, pod: Change) -> list[Change]:
        """The jobs that a pod names by label, if its chain of owners leaves the history at `top`."""
        labels = pod.object["metadata"].get("labels") or {}
        named = [(kind, labels[label]) for label, kind in self._pod_labels.items() if label in labels]
        if not named or pod.kind != "Pod" or not owner_uids(top.object):
            return []
        # An owner of a recorded kind is missing because it has gone, and a namesake of the job may have come since.
        if any(each.get("kind") in self.kinds for each in top.object["metadata"]["ownerReferences"]):
            return []
        found = (self.world.get(pod.cluster, kind, name, pod.namespace) for kind, name in named)
        return [each for each in found if each and each.uid != top.uid]

    def ancestors(self, pod: Change) -> list[Change]:
        """The jobs above a pod, nearest first."""
        return [each for each in self.lineage(pod) if each.kind != "Pod"]

    def gates_pods(self, job: Change) -> bool:
        """Whether it is a job that is never suspended. Kueue admits and stops its pods, as it does plain ones."""
        return job.kind in self._never_suspended

    def parent(self, pod: Change) -> Change | None:
        """The queued job for which Kueue groups this pod. It lets go of the pods of one that is being deleted."""
        named = (each for each in self.ancestors(pod) if self.kinds[each.kind].framework == mark(pod, PARENT))
        return next((each for each in named if not terminating(each) and self.queued(each)), None)

    def queued_job(self, pod: Change) -> Change | None:
        """What Kueue admits so that this pod may run: the pod itself, or a job above it."""
        candidates = (each for each in (pod, *self.ancestors(pod)) if not self.gates_pods(each))
        if (job := next(filter(self.queued, candidates), None)) or grouped_by_parent(pod):
            return job
        # A pod that Kueue has overlooked.
        near = self._gating.get((pod.cluster, pod.namespace), {}).values()
        return next(
            (job for job in near if pod.uid in (it.uid for it in self.kinds[job.kind].pods(job, self.world))), None
        )

    def queued(self, job: Change) -> bool:
        """Whether Kueue certainly manages this job itself, and not through a suspended parent."""
        if grouped_by_parent(job):
            return self.parent(job) is not None
        config = kueue_config(self.header, job.cluster)
        if config is None or not (mark(job, QUEUE_LABEL) or config.get("manageJobsWithoutQueueName")):
            return False
        if (job.cluster, job.uid) in self._had_workload or workload.workloads_of(job, self.world):
            return True
        frameworks = dig(config, "integrations", "frameworks", default=["batch/job"])
        return (
            not owner_uids(job.object)
            and self.kinds[job.kind].framework in frameworks
            and _selects(dig(config, "managedJobsNamespaceSelector", default=NOT_SYSTEM), job.namespace)
        )

    def workloads(self, job: Change) -> list[Change]:
        """Those that the job owns, and the one that it names, which it may not own yet."""
        owned = workload.workloads_of(job, self.world)
        chosen = self.world.get(job.cluster, "Workload", _workload_name(job), job.namespace)
        return [*owned, chosen] if chosen and chosen not in owned else owned

    def admissions(self, job: Change, *, by_kueue: bool = False) -> list[Change]:
        """The admitted Workloads that may justify running the job, in the eyes of its controller or of Kueue."""
        keys = (job.cluster, job.uid), (job.cluster, f"{job.namespace}/{_workload_name(job)}")
        lately = (each for key in keys for each in self._withdrawn.get(key, ()) if not (by_kueue and each.released))
        return [*filter(_permits, self.workloads(job)), *(each.wl for each in lately)]

    def starts(self, pod: Change, before: Change | None) -> bool:
        """Whether this change sets a pod free to run: it is created with no admission gate, or loses the gate."""
        if pod.kind != "Pod" or pod.op == "found" or terminating(pod) or self.kinds["Pod"].suspended(pod.object):
            return False
        return self.kinds["Pod"].suspended(before.object) if before else pod.op == "created"

    def outdated(self, pod: Change) -> str:
        """A remark on a pod that its StatefulSet is about to replace, or the empty string."""
        newest = next((dig(each.object, "status", "updateRevision") for each in self.owners(pod)), None)
        return " when a rollout had outdated it" if newest not in (None, mark(pod, "controller-revision-hash")) else ""

    def why_unadmitted(self, job: Change) -> list[Line]:
        lines = [wl.line(describe(wl) or "not admitted") for wl in self.workloads(job)]
        return lines or [job.line("has no Workload")]

    def _follow(self, wl: Change, before: Change | None) -> None:
        self._had_workload.update((owner.cluster, owner.uid) for owner in self.owners(wl))
        if not before:
            return
        if _permits(before) and (lost := _keys(before) - (_keys(wl) if _permits(wl) else set())):
            withdrawal = _Withdrawal(self.clock.now, lost, before)
            self._withdrawals.append(withdrawal)
            for key in lost:
                self._withdrawn.setdefault(key, deque()).append(withdrawal)
        if workload.evicted(before.object) and workload.reserved(before.object) and not workload.reserved(wl.object):
            for each in self._withdrawn.get((wl.cluster, f"{wl.namespace}/{wl.name}"), ()):
                each.released = True

    def _expire(self) -> None:
        while self._withdrawals and self.clock.past(self._withdrawals[0].when):
            for key in self._withdrawals.popleft().keys:
                self._withdrawn[key].popleft()
                if not self._withdrawn[key]:
                    del self._withdrawn[key]


def _permits(wl: Change) -> bool:
    return wl.op != "deleted" and workload.admitted(wl.object) and not workload.evicted(wl.object)


def _keys(wl: Change) -> set[_Key]:
    return {(wl.cluster, each) for each in (*owner_uids(wl.object), f"{wl.namespace}/{wl.name}")}


@once_per_change
def _workload_name(job: Change) -> str:
    return mark(job, PREBUILT) or mark(job, POD_GROUP)


def _selects(selector: Obj, namespace: str) -> bool:
    """Whether the selector certainly matches. A history has no Namespaces, so only the name is known."""
    rules = [{"key": k, "operator": "In", "values": [v]} for k, v in dig(selector, "matchLabels", default={}).items()]
    return all(
        rule["key"] == NAME_LABEL and rule["operator"] == ("In" if namespace in rule.get("values", ()) else "NotIn")
        for rule in [*rules, *dig(selector, "matchExpressions", default=())]
    )
