"""What the user gave: `--queues`, and the nodes there or in `--topology`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from abeyance.backends import Topology
from abeyance.backends.local.nodes import described
from abeyance.errors import InputError
from abeyance.settings import Settings
from abeyance.systems.kueue.saved import Review, Saved, read, review
from abeyance.systems.queues import Queues

NOT_GIVEN = "the queues suite needs your queues: --queues PATH"


@dataclass(frozen=True)
class Given:
    saved: Saved
    review: Review


def given(settings: Settings) -> Given:
    """Raises InputError."""
    if not (queues := Queues.of(settings)):
        raise InputError(NOT_GIVEN)
    if settings.backend != "local":
        raise InputError(
            f"--backend {settings.backend}: the queues suite installs your objects and copies of your nodes on a "
            "throwaway cluster, so it runs on `local` only; `abeyance doctor --kubeconfig` reads a live cluster"
        )
    return _read(queues, settings.topology)


@cache  # A pipe can be read only once.
def _read(queues: Path, topology: Path | None) -> Given:
    saved = read(queues)
    if not saved.all("LocalQueue"):
        raise InputError(f"--queues {queues}: it has no LocalQueue, so there is nothing to submit a job to")
    if topology:
        plan = Topology.read(topology).clusters[0]
        saved = saved.with_nodes(described(plan), str(topology))
    return Given(saved, review(saved))
