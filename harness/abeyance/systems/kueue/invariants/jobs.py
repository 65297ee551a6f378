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
        self._had_workload: set[_Key] = set()
        self._withdrawn: dict[_Key, deque[_Withdrawal]] = {}
        self._withdrawals: deque[_Withdrawal] = deque()

    def remember(self, change: Change, before: Change | None) -> None:
        if self._withdrawals:
            self._expire()
        if change.kind == "Workload":
            self._follow(change, before)
        elif change.op == "deleted":
            self._had_workload.discard((change.cluster, change.uid))
        super().remember(change, before)

    def remember_jobs(self) -> None:
        """Keep the believable versions of jobs in `self.seen`."""
        self.seen |= {kind: Versions(self.clock) for kind in self.kinds if kind != "Pod"}

    def owners(self, subject: Change) -> list[Change]:
        """The live jobs that own `subject` directly."""
        return [each for each in self.world.owners(subject) if each.kind in self.kinds]

    def ancestors(self, pod: Change) -> list[Change]:
        """The jobs above a pod, nearest first."""
        chain = [pod]
        while (owners := self.owners(chain[-1])) and all(each.uid != owners[0].uid for each in chain):
            chain.append(owners[0])
        return [each for each in chain[1:] if each.kind != "Pod"] + self.wrappers(chain[-1], pod)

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

    def queued_job(self, pod: Change) -> Change | None:
        """What Kueue admits so that this pod may run: the pod itself, or a job above it."""
        return next((each for each in (pod, *self.ancestors(pod)) if self.queued(each)), None)

    def queued(self, job: Change) -> bool:
        """Whether Kueue certainly manages this job itself, and not through a parent."""
        config = kueue_config(self.header, job.cluster)
        if config is None or not (mark(job, QUEUE_LABEL) or config.get("manageJobsWithoutQueueName")):
            return False
        if mark(job, "kueue.x-k8s.io/pod-suspending-parent") not in ("", "deployment"):
            return False  # Kueue ungates a StatefulSet's pods with no admission when it rolls or deletes them.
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
