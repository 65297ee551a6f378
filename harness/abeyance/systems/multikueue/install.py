"""Kueue, set up to be a MultiKueue manager or worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from abeyance.environments.for_kinds import operators_of
from abeyance.judge.job_kind import JobKind, job_kind, job_kinds
from abeyance.recorder import MARKER_NAME, Watched
from abeyance.systems.kueue.install.component import API, Kueue

_NO_SECRET = {"clusterSource": {"kubeConfig": {"locationType": "Secret", "location": MARKER_NAME}}}


@dataclass(frozen=True, init=False)
class MultiKueue(Kueue):
    """Kueue for these kinds of job only, with the keyword arguments as its `multiKueue` settings.

    A manager counts a worker as unreachable unless it can watch every enabled kind there.
    """

    watches = (*Kueue.watches, Watched(API, "MultiKueueCluster", _NO_SECRET))

    def __init__(self, *kinds: str, **settings: Any) -> None:
        frameworks = [job_kind(kind).framework for kind in kinds or ["Job"]]
        super().__init__(integrations={"frameworks": frameworks}, **({"multiKueue": settings} if settings else {}))

    def for_kinds(self, kinds: Sequence[JobKind]) -> Kueue:
        return self._integrating("frameworks", integrated(kinds))


def integrated(kinds: Sequence[JobKind]) -> list[JobKind]:
    """Those of `kinds` that MultiKueue dispatches, and the kinds that they are made of."""
    operators = operators_of(kinds, beside=[MultiKueue])
    also = {name for each in kinds for name in each.also_needs}
    names = {each.kind for each in kinds} | {it.kind for each in operators if each.name in also for it in each.watches}
    names |= {"Pod" for each in kinds if not each.suspend_path}
    return [each for name, each in job_kinds().items() if name in names and each.multikueue]
