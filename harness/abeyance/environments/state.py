"""What is known about a site, kept in its folder."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

from abeyance.backends import backend_named
from abeyance.environments.inventory import Installed, Inventory
from abeyance.files import write_private
from abeyance.history import ComponentInfo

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
    #: By cluster. Empty for clusters that were made with no such record, which are replaced.
    inventories: dict[str, Inventory] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "BackendState | None":
        try:
            fields = json.loads((folder / _FILE).read_text())
        except FileNotFoundError:
            return None
        for installed in fields["components"].values():
            installed.update({name: ComponentInfo(**info) for name, info in installed.items()})
        for inventory in fields.get("inventories", {}).values():
            inventory.update({name: [Installed(**each) for each in objects] for name, objects in inventory.items()})
        return cls(**fields)

    def write(self, folder: Path) -> None:
        write_private(folder / _FILE, asdict(self))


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
