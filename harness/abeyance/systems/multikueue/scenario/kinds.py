"""Running a scenario for each kind of job that MultiKueue dispatches. The scenario gets the builder as `build`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

import pytest

from abeyance.environments.for_kinds import with_kinds
from abeyance.errors import NotRun
from abeyance.history import Obj
from abeyance.judge.job_kind import ALL, JobKind, chosen_kinds, job_kinds
from abeyance.judge.versions import within
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.scenario.marks import declare, environment, gate
from abeyance.systems.jobs.submitting import manifests, support
from abeyance.systems.jobset.scenario import job_set
from abeyance.systems.kubeflow.scenario import mpi_job, pytorch_job
from abeyance.systems.kueue.scenario.jobs import job, pod
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.scenario.fleet import SharedQueue

#: Runs a scenario for each kind of job that the manager suspends and leaves to MultiKueue, whose builder it gets as
#: `build`. A batch Job needs no operator, so it alone is in the gate.
each_job_kind = declare(each_kind="suspended")
#: Likewise, for each kind whose pods the manager gates instead.
each_gated_kind = declare(each_kind="gated")
#: Likewise, for each of either sort that can finish.
each_finishing_kind = declare(each_kind="finishing")

_SORTS: dict[str, Callable[[JobKind], object]] = {
    "suspended": lambda kind: kind.suspend_path,
    "gated": lambda kind: not kind.suspend_path,
    "finishing": lambda kind: kind.finishes,
}
#: The kinds that have a public builder, with the names of their cases.
_BUILDERS: dict[str, tuple[str, Callable[..., Obj]]] = {
    "Job": ("batch", job),
    "Pod": ("pod", pod),
    "JobSet": ("jobset", job_set),
    "PyTorchJob": ("pytorch", pytorch_job),
    "MPIJob": ("mpi", mpi_job),
}
#: The releases of Kueue that dispatch a kind, where not all do.
_RELEASES = {"StatefulSet": ">=0.16", "LeaderWorkerSet": ">=0.17"}


def cases(sort: str, choice: str | None) -> Iterator[object]:
    """`choice` is `--job-kinds`. A kind that it leaves out stays a case, so that the run is seen to lack it."""
    chosen = chosen_kinds(choice)
    for name, kind in sorted(job_kinds().items()):
        named = name in chosen and choice != ALL
        if _SORTS[sort](kind) and (named or (kind.multikueue and (name in chosen or not kind.optional))):
            id_, build = _BUILDERS.get(name) or (name.lower(), partial(_built, kind))
            marks = [gate if name == "Job" else environment(with_kinds(MULTIKUEUE, name))]
            if reason := _why_not_run(kind, sort):
                marks.append(pytest.mark.skip(reason=reason))
            yield pytest.param(build, id=id_, marks=marks)


def _why_not_run(kind: JobKind, sort: str) -> str:
    if not kind.multikueue:
        return f"MultiKueue does not dispatch a {kind.kind}"
    return kind.why_not_finished() if sort == "finishing" else ""


def _built(kind: JobKind, queue: Handle, *, name: str = "work", **options: Any) -> Obj:
    """What supports the job is made at once, wherever the job may run."""
    version = queue.cluster.info.components["kueue"].version
    if not within(version, _RELEASES.get(kind.kind, "")):
        raise NotRun(f"Kueue {version} does not dispatch a {kind.kind}")
    *supporting, own = manifests(kind, queue, name, **options)
    for place in (queue, *(queue.on.values() if isinstance(queue, SharedQueue) else ())):
        support(cast(Cluster, place.cluster), own, supporting)
    return own
