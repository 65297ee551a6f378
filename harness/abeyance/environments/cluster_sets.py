"""Sets of clusters that one run uses side by side. Each worker keeps to one set.

Every worker on a cluster is sent each of its changes, and all of them wait while an operator restarts or a scenario
is alone. So beyond a few workers, more clusters give more verdicts than more workers on the same ones.
"""

import math

import psutil

from abeyance.backends import backend_named
from abeyance.environments.pool import kept_folder
from abeyance.environments.state import backends_under
from abeyance.settings import WORKERS, Settings

#: Bytes, for the three clusters of MultiKueue with their operators and workers.
_MEMORY = 4 * 2**30


def cluster_sets(workers: int, settings: Settings) -> int:
    """Only our own clusters of plain processes are cheap enough to have twice."""
    if not backend_named(settings.backend).cheap or backends_under(kept_folder()):
        return 1
    return max(1, min(math.ceil(workers / WORKERS), psutil.virtual_memory().available // _MEMORY))
