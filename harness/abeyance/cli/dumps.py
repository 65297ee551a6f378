"""Which of the files that `check` is given are a dump of a cluster. They are read together, as one moment."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from abeyance.environments.system import System, systems
from abeyance.errors import InputError
from abeyance.files.manifests import SUFFIXES
from abeyance.history.format import is_history
from abeyance.reporting.finding import Find


class Dump(NamedTuple):
    system: type[System]
    paths: list[Path]

    def has(self, file: Path) -> bool:
        return file.suffix.lower() in SUFFIXES and any(file.is_relative_to(each) for each in self.paths)


def sort_files(files: Sequence[Path], *, beside: Dump | None = None) -> tuple[list[Path], Dump | None]:
    """Those to judge by themselves, and the dump. A file of nodes or pods alone belongs to the dump `beside` it."""
    loose, plain, shared = [], [], []
    for path in files:
        try:
            if is_history(path):
                loose.append(path)
            elif any(each.holds_saved(path) for each in systems()):
                loose.append(path)
                shared += [path] if _claimant([path], surely=True) else []
            else:
                plain.append(path)
        except InputError:  # Judging it says why it cannot be read.
            loose.append(path)
    paths = [*(beside.paths if beside else ()), *shared, *plain]
    if system := beside.system if beside else _claimant(paths, surely=False):
        return loose, Dump(system, paths)
    return [each for each in files if each in loose or each in plain], None


def dump_in(finds: Sequence[Find]) -> Dump | None:
    """Of the folders that are no run's. Beside histories or Workflows, it takes queues to make one."""
    claims: dict[Path, type[System]] = {}
    for find in (each for each in finds if not each.of_run):
        files = _manifests(find)
        mixed = bool(find.files) or any(each.of_run and each.folder.is_relative_to(find.folder) for each in finds)
        if system := _claimant(files, surely=mixed):
            paths = [each for each in files if _claimant([each], surely=False)] if mixed else [find.folder]
            claims |= dict.fromkeys(paths, system)
    return Dump(next(iter(claims.values())), list(claims)) if claims else None


def _manifests(find: Find) -> list[Path]:
    shown = (each for each in find.ignored if not any(part[0] == "." for part in each.relative_to(find.folder).parts))
    return [each for each in shown if each.suffix.lower() in SUFFIXES]


def _claimant(paths: Iterable[Path], *, surely: bool) -> type[System] | None:
    for path in paths:
        with suppress(InputError):
            if system := next((each for each in systems() if each.holds_dump(path, surely=surely)), None):
                return system
    return None
