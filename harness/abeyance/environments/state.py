"""What is known about a backend, kept in its folder."""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from abeyance.backends import backend_named
from abeyance.environments.inventory import Inventory
from abeyance.files import write_private
from abeyance.history import ComponentInfo

#: Every release has used this name and the field `backend`, so that any can remove what another left.
_FILE = "site.json"
_SPOILED = "spoiled"


@dataclass
class BackendState:
    backend: str
    #: New each time the clusters are made.
    generation: str
    #: What the clusters were made from; other settings need other clusters.
    recipe: str
    ready: bool = False
    kubernetes: dict[str, str] = field(default_factory=dict)
    #: By cluster, then by name.
    components: dict[str, dict[str, ComponentInfo]] = field(default_factory=dict)
    #: The digests of the published files that the clusters' own programs came from.
    fetched: dict[str, str] = field(default_factory=dict)
    #: By cluster. Empty for clusters that were made with no such record, which are replaced.
    inventories: dict[str, Inventory] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "BackendState | None":
        try:
            return _STORED.validate_json((folder / _FILE).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, folder: Path) -> None:
        write_private(folder / _FILE, asdict(self))


_STORED = TypeAdapter(BackendState)


def spoil(folder: Path) -> bool:
    """Have the clusters rebuilt before their next use. True for the first caller only."""
    try:
        (folder / _SPOILED).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def is_spoiled(folder: Path) -> bool:
    return (folder / _SPOILED).exists()


def backends_under(parent: Path) -> list[Path]:
    return sorted(file.parent for file in parent.glob(f"*/{_FILE}"))


def remove_backend(folder: Path) -> None:
    if state := BackendState.read(folder):
        backend_named(state.backend).destroy(folder)
    shutil.rmtree(folder, ignore_errors=True)
