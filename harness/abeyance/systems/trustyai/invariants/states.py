"""An evaluation's state tells the truth."""

from collections.abc import Iterator

from abeyance.history import Change, Header, Obj, Violation, World, dig, owner_uids
from abeyance.judge.grace import GRACE
from abeyance.judge.invariant import Invariant
from abeyance.systems.kueue.invariants.checker import named
from abeyance.systems.trustyai.kinds import LMEvalJob, checking_interval, state

_TYPES = (
    "https://github.com/trustyai-explainability/trustyai-service-operator/blob/v1.32.0"
    "/api/lmes/v1alpha1/lmevaljob_types.go"
)
_KIND = LMEvalJob()
#: Seconds. By design a job is Complete first, and its pod is then told to end through its kubelet.
_SHUTDOWN = 30.0


class StateAgreesWithPod(Invariant):
    id = "evaluation-state-agrees-with-pod"
    claim = "an LMEvalJob is Scheduled or Running while its pod is live, and only then"
    source = _TYPES
    exceptions = (
        "For the grace plus one checking interval, and 30 s more while a Complete job's own pod is shut down. While "
        "the job or the pod is being deleted."
    )
    component = "trustyai"
    watches = frozenset({"LMEvalJob", "Pod"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: Disagreements that have yet to outlast their deadline: when each began, and how long it may last.
        self._open: dict[tuple[str, str], tuple[float, float, Violation]] = {}
        #: The disagreement that each live job is in; empty where there is none.
        self._last: dict[tuple[str, str], str] = {}
        # The operator does not watch a pod's status, but looks at it once in each interval.
        self._deadline = GRACE + max(map(checking_interval, header.clusters.values()), default=0)

    def step(self, change: Change, before: Change | None) -> list[Violation]:
        overdue = self.end(change.t)
        if change.kind == "Pod":
            owners = (self.world.by_uid(change.cluster, uid) for uid in owner_uids(change.object))
            for job in owners:
                if job and job.kind == _KIND.kind:
                    self._weigh(job, change)
        elif change.op == "deleted":
            self._last.pop((change.cluster, change.uid), None)
            self._open.pop((change.cluster, change.uid), None)
        else:
            self._weigh(change, next(iter(_KIND.pods(change, self.world)), None))
        return overdue

    def end(self, t: float) -> list[Violation]:
        overdue = [key for key, (since, allowed, _) in self._open.items() if self.clock.past(since, allowed)]
        return [self._open.pop(key)[2] for key in overdue]

    def _weigh(self, job: Change, pod: Change | None) -> None:
        key, said, stage = (job.cluster, job.uid), state(job.object), _stage(pod)
        agrees = _KIND.started(job.object) == (stage == "live") or stage == "terminating"
        disagreement = "" if agrees or dig(job.object, "metadata", "deletionTimestamp") else f"{said}, {stage}"
        self.judged += key not in self._last
        if self._last.get(key) != disagreement:
            self._last[key] = disagreement
            self._open.pop(key, None)
            if disagreement:
                ending = said == "Complete" and dig(job.object, "status", "podName")
                allowed = self._deadline + (_SHUTDOWN if ending else 0)
                summary = f"{named(job)} stayed {said} for over {allowed:g} s, with its pod {stage}:"
                lines = [job.line(f"state={said}"), *([pod.line(stage)] if pod else [])]
                self._open[key] = self.clock.now, allowed, self.violation(summary, *lines)


class CompleteStaysComplete(Invariant):
    id = "completed-evaluation-stays-completed"
    claim = (
        "a completed LMEvalJob keeps its outcome and starts no pod, unless more of its spec than `suspend` is edited"
    )
    source = _TYPES
    exceptions = "Before it has a `completeTime`. After an edit to more of its spec than `suspend`."
    component = "trustyai"
    watches = frozenset({"LMEvalJob", "Pod"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        #: The version in which each job completed; None once it is free to run again, or has been reported.
        self._completed: dict[tuple[str, str], Change | None] = {}
        #: Jobs that were edited in flight. The operator runs those again once they complete.
        self._edited: set[tuple[str, str]] = set()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if change.kind == "Pod":
            for uid in owner_uids(change.object) if change.op == "created" else ():
                yield from self._broken((change.cluster, uid), change, "created")
            return
        key, job = (change.cluster, change.uid), change.object
        if change.op == "deleted":
            self._completed.pop(key, None)
            self._edited.discard(key)
            return
        if before and _work(before.object) != _work(job) and state(before.object) not in ("New", "Suspended"):
            self._edited.add(key)
            self._completed.pop(key, None)
        if before and _final(before.object) and not _final(job) and key in self._edited:
            self._edited.remove(key)
        elif (done := self._completed.get(key)) and _outcome(done.object) != _outcome(job):
            lost = ", results changed" if _outcome(done.object)[2] != _outcome(job)[2] else ""
            yield from self._broken(key, change, f"state={state(job)}, reason={_outcome(job)[1]}{lost}")
        elif _final(job) and key not in self._completed and key not in self._edited:
            self._completed[key] = change
            self.judged += 1

    def _broken(self, key: tuple[str, str], change: Change, text: str) -> Iterator[Violation]:
        if done := self._completed.get(key):
            self._completed[key] = None
            summary = f"{named(done)} had {_KIND.result(done.object)}, yet:"
            yield self.violation(summary, done.line("state=Complete"), change.line(text))


def _stage(pod: Change | None) -> str:
    if not pod or pod.op == "deleted":
        return "absent"
    if dig(pod.object, "metadata", "deletionTimestamp"):
        return "terminating"
    statuses = dig(pod.object, "status", "containerStatuses", default=())
    # A sidecar may outlive the evaluation.
    exited = any(each["name"] == "main" and dig(each, "state", "terminated") for each in statuses)
    return "ended" if exited or dig(pod.object, "status", "phase") in ("Succeeded", "Failed") else "live"


def _final(job: Obj) -> bool:
    """Until it has a `completeTime`, the operator may still try a Complete job again."""
    return state(job) == "Complete" and bool(dig(job, "status", "completeTime"))


def _outcome(job: Obj) -> tuple[str, str, str]:
    return state(job), dig(job, "status", "reason", default=""), dig(job, "status", "results", default="")


def _work(job: Obj) -> Obj:
    return {key: value for key, value in job["spec"].items() if key != "suspend"}
