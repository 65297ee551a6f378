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
from abeyance.kube import Kube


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
