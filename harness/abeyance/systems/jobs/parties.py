"""The kinds of job that the contract binds, and which of its behaviours apply to each."""

from collections.abc import Callable
from dataclasses import dataclass

from abeyance.environments import Environment
from abeyance.environments.for_kinds import with_kinds
from abeyance.history import Obj
from abeyance.judge.job_kind import JobKind, job_kinds
from abeyance.settings import Settings
from abeyance.systems.jobs.environments import kueue_with
from abeyance.systems.kueue.kinds.batch_job import BatchJob
from abeyance.systems.kueue.kinds.plain_pod import PlainPod
from abeyance.systems.kueue.scenario.jobs import job, pod_template
from abeyance.systems.trustyai.kinds import LMEvalJob
from abeyance.systems.trustyai.scenario.admin import WITH_JOB_MANAGER
from abeyance.systems.trustyai.scenario.evaluations import QueuedEvaluation

#: The table's columns. Each has one scenario.
BEHAVIOURS = (
    *("held", "whole", "charged", "placed", "preempted", "deactivated", "succeeded", "failed", "deleted"),
    *("Kueue restart", "operator restart"),
)
_ENDINGS = ("succeeded", "failed")


@dataclass(frozen=True)
class Party:
    """A kind of job, and what it is tried on."""

    kind: JobKind
    environment: Environment
    #: The known defects that keep it from being queued at all.
    blockers: tuple[str, ...] = ()
    #: What it lacks under these settings, if anything.
    lacks: Callable[[Settings], str] = lambda _: ""

    @property
    def name(self) -> str:
        return self.kind.kind

    @property
    def operators(self) -> list[str]:
        return [each.name for each in self.environment.components if each.name != "kueue"]

    def applies(self, behaviour: str) -> bool:
        if behaviour == "operator restart":
            return bool(self.operators)
        return self.kind.finishes or behaviour not in _ENDINGS

    def why_not_run(self, behaviour: str, settings: Settings) -> str:
        if not self.kind.framework:
            return f"the job kind {self.name} has no `framework`, so Kueue does not queue it"
        if not self.kind.manifests(pod_template(), "probe"):
            return f"the job kind {self.name} has no `build`"
        return (behaviour in _ENDINGS and self.kind.why_not_finished()) or self.lacks(settings)


# These builders are not on the registered kinds, since `explore` has its own ways to submit the two.


class _Job(BatchJob):
    def build(self, template: Obj) -> Obj:
        return job(pods=2, template=template)


class _Pod(PlainPod):
    def build(self, template: Obj) -> Obj:
        return {"apiVersion": "v1", **template}


def _trustyai_build(settings: Settings) -> str:
    """Its releases come from an image registry, which nobody who runs the suite for another kind should need."""
    given = settings.published or any(key.partition(".")[0] == "trustyai" for key in settings.use)
    return "" if given or settings.backend == "existing" else "it needs an operator: --use trustyai=RELEASE_OR_CHECKOUT"


def parties() -> dict[str, Party]:
    """Every registered kind, by name."""
    kinds = job_kinds() | {each.kind: each for each in (_Job(), _Pod())}
    found = {name: Party(kind, kueue_with(name)) for name, kind in kinds.items()}
    with_job_manager = with_kinds(WITH_JOB_MANAGER, LMEvalJob.kind)
    found[LMEvalJob.kind] = Party(QueuedEvaluation(), with_job_manager, ("T3", "T4"), _trustyai_build)
    return dict(sorted(found.items()))
