"""Kueue, set up to be a MultiKueue manager or worker."""

from dataclasses import dataclass
from typing import Any

from abeyance.judge.job_kind import job_kind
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
