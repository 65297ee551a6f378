"""What the generic invariants and conditions need to know about a kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple

from abeyance import registry
from abeyance.errors import InputError, unknown
from abeyance.history import Change, ClusterInfo, Obj, World, dig

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
#: For `--job-kinds`.
ALL = "all"

Result = Literal["succeeded", "failed"]


class PodSet(NamedTuple):
    """So many pods of one spec."""

    size: int
    #: The spec of each of its pods.
    spec: Obj


class JobKind(ABC):
    """How to read one kind of job: its suspension, its start, its result and its pods."""

    kind: ClassVar[str]
    #: Its name in Kueue's `integrations.frameworks`, or KIND.VERSION.GROUP if its own operator queues it. Without
    #: one, a job counts as queued once it has a Workload.
    framework: ClassVar[str] = ""
    #: Where the job says that it is suspended. Empty for a kind whose pods are gated instead.
    suspend_path: ClassVar[tuple[str, ...]] = ("spec", "suspend")
    #: Whether a finished job may run again. Such a kind needs an invariant of its own that says when.
    reruns: ClassVar[bool] = False
    #: False for a kind that runs until it is deleted.
    finishes: ClassVar[bool] = True
    #: The program that its pods must really run for it to finish, such as "Ray", if their exit is not enough.
    runtime: ClassVar[str] = ""
    #: Whether each pod has a Workload of its own, which ends with it.
    workload_per_pod: ClassVar[bool] = False
    #: The label by which each of its pods names it, if kinds that are not recorded may stand between the two.
    pod_label: ClassVar[str] = ""
    #: Whether its operator looks for failed pods only now and then. Scenarios then wake it, and do not wait.
    polls: ClassVar[bool] = False
    #: The names of the components that it needs, besides the one that records it.
    also_needs: ClassVar[tuple[str, ...]] = ()
    #: Whether MultiKueue dispatches it.
    multikueue: ClassVar[bool] = False
    #: Whether the `multikueue` suite and `explore` leave it out, and so its operator, unless `--job-kinds` names it.
    optional: ClassVar[bool] = False

    @property
    def external(self) -> bool:
        """Whether its own operator queues it, so that `framework` is an entry of Kueue's `externalFrameworks`."""
        return self.framework.startswith(f"{self.kind}.")

    def suspended(self, job: Obj) -> bool:
        return bool(self.suspend_path and dig(job, *self.suspend_path))

    def suspension(self, suspended: bool) -> Obj:
        """The merge patch that suspends or resumes a job. Empty for a kind whose pods are gated instead."""
        patch: Any = suspended if self.suspend_path else {}
        for key in reversed(self.suspend_path):
            patch = {key: patch}
        return dict(patch)

    def why_not_finished(self) -> str:
        """Why its pods' exit cannot end it, if so."""
        return (
            f"a {self.kind} ends only if its pods really run {self.runtime}, and these do not" if self.runtime else ""
        )

    def reports_suspended(self, job: Obj) -> bool:
        """Whether the job's controller says that it has suspended it. False where the status cannot say."""
        return False

    def why_not_held(self, cluster: ClusterInfo) -> str:
        """What in the cluster's configuration would explain a suspended job that starts, if anything."""
        return ""

    def pod_sets(self, job: Obj) -> dict[str, PodSet] | None:
        """What each of the job's Workloads asks for, by the names that it uses, or None if that cannot be told."""
        return None

    def build(self, template: Obj) -> Obj | None:
        """The `apiVersion` and `spec` of a job whose pods are of this template. `jobs` and `explore` submit it."""
        return None

    def manifests(self, template: Obj, name: str) -> list[Obj]:
        """What `build` makes, under this name. Override it to put supporting objects first, or to use the name."""
        built = self.build(template)
        return [built | {"kind": self.kind, "metadata": built.get("metadata", {}) | {"name": name}}] if built else []

    def workload_count(self, job: Obj) -> int:
        """How many Workloads the job has at once: more than one where each pod or group is queued by itself."""
        return 1

    def scaling(self, replicas: int) -> Obj | None:
        """The merge patch that gives a job so many replicas, if it has any. `explore` sends it."""
        return None

    def rollout(self, revision: str) -> Obj | None:
        """The merge patch that has a job replace its pods, if it can, once for each `revision`. `explore` sends it."""
        return None

    @abstractmethod
    def started(self, job: Obj) -> bool:
        """Whether the job's status says that it has begun."""

    @abstractmethod
    def result(self, job: Obj) -> Result | None:
        """How the job ended, or None if it has not."""

    @abstractmethod
    def pods(self, job: Change, world: World) -> list[Change]:
        """The job's pods. It reads only the pods in `world`, and works after the job itself has gone."""


def labelled_pods(job: Change, world: World, label: str) -> list[Change]:
    """The pods of the job's namespace that have its name as this label."""
    near = (each for each in world.all(job.cluster, "Pod") if each.namespace == job.namespace)
    return [each for each in near if dig(each.object, "metadata", "labels", label) == job.name]


def job_kinds() -> dict[str, JobKind]:
    return {name: _instance(each) for name, each in registry.of(JobKind).items()}


def job_kind(name: str) -> JobKind:
    """Raises KeyError for a kind that is no job."""
    return _instance(registry.of(JobKind)[name])


def kinds_named(names: Iterable[str]) -> list[JobKind]:
    """Raises InputError."""
    known, names = job_kinds(), list(names)
    for name in (each for each in names if each not in known):
        raise InputError(unknown("job kind", name, known))
    return [known[each] for each in names]


def chosen_kinds(choice: str | None) -> list[str]:
    """The names that `--job-kinds` gives, in any case, with commas between them. Raises InputError."""
    if choice is None:
        return []
    if choice == ALL:
        return sorted(job_kinds())
    spelt = {each.lower(): each for each in job_kinds()}
    names = [each.strip() for each in choice.split(",")]
    try:
        return sorted({each.kind for each in kinds_named(spelt.get(name.lower(), name) for name in names)})
    except InputError as error:
        raise InputError(f"--job-kinds {choice}: {error}") from None


def kinds_in_use(choice: str | None) -> list[JobKind]:
    """Those that `--job-kinds` gives, and without it those that are not optional. Raises InputError."""
    chosen = chosen_kinds(choice)
    return [each for name, each in job_kinds().items() if (name in chosen if choice else not each.optional)]


@cache
def _instance(cls: Callable[[], JobKind]) -> JobKind:
    return cls()
