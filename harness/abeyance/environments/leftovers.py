"""Cleaning up after a scenario that was killed on clusters that outlast the run.

The scenario leaves a ticket in the run's folder until its teardown is done. Whoever removes that folder redeems it.
"""

import json
from contextlib import suppress
from pathlib import Path

from abeyance.backends import Backend, Need
from abeyance.backends.sweep import clear
from abeyance.environments.state import spoil
from abeyance.errors import AbeyanceError
from abeyance.files import write_private
from abeyance.kube import Kube, Ref
from abeyance.waiting import side_by_side

#: How many scenarios' namespaces may wait in one process.
_MOST_EMPTIED = 25


class Emptied:
    """Namespaces whose scenarios are over. Deleting one costs the servers more than most scenarios do, so it waits."""

    def __init__(self) -> None:
        self._namespaces: dict[Path, list[tuple[Kube, Ref]]] = {}

    def add(self, ticket: Path, namespaces: list[tuple[Kube, Ref]]) -> None:
        self._namespaces[ticket] = namespaces
        if len(self._namespaces) > _MOST_EMPTIED:
            self.delete()

    def delete(self) -> None:
        side_by_side(self._delete, list(self._namespaces))

    def _delete(self, ticket: Path) -> None:
        with suppress(AbeyanceError):  # The ticket then stays, and is redeemed.
            for kube, namespace in self._namespaces.pop(ticket):
                kube.delete(namespace)
            ticket.unlink()


def leave_ticket(run: Path, backend: Backend, tag: str, *, alone: bool) -> Path:
    ticket = {
        "site": str(backend.folder),  # The key of every release, so that any can clean up after another.
        "kubeconfigs": [str(backend.kubeconfig(each)) for each in backend.clusters],
        "fake_nodes": not backend.borrowed and Need.CONTAINERS not in backend.offers,
        "alone": alone,
    }
    return write_private(run / "tickets" / f"{tag}.json", ticket)


def redeem_tickets(run: Path) -> None:
    for file in run.glob("tickets/*.json"):
        ticket = json.loads(file.read_text())
        cleared = [_cleared(Path(each), file.stem, ticket["fake_nodes"]) for each in ticket["kubeconfigs"]]
        # One that ran alone may have changed anything.
        if ticket["alone"] or not all(cleared):
            with suppress(FileNotFoundError):  # The clusters have been removed since.
                spoil(Path(ticket["site"]))


def _cleared(kubeconfig: Path, tag: str, nodes: bool) -> bool:
    try:
        clear(Kube(kubeconfig), tag, nodes=nodes)
    except (AbeyanceError, OSError):
        return False
    return True
