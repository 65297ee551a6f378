"""Folders in the user's cache that exist whole or not at all."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path

from abeyance import paths
from abeyance.errors import SetupError
from abeyance.locks import Progress, locked

_INVENTORY = ".inventory.json"


def entry(name: str, fill: Callable[[Path], None], progress: Progress) -> Path:
    """The folder `name`, which `fill` makes the first time and whenever it is found damaged.

    `fill` works in a scratch folder that is renamed once complete, and only one process runs it.
    """
    folder = paths.cache() / name
    if is_whole(name):
        return folder
    scratch = folder.with_name(f"{folder.name}.partial")
    lock = folder.with_name(f"{folder.name}.lock")
    try:
        with locked(lock, f"{folder.name} in the cache", progress=progress):
            try:
                if not is_whole(name):
                    shutil.rmtree(scratch, ignore_errors=True)
                    scratch.mkdir()
                    fill(scratch)
                    (scratch / _INVENTORY).write_text(json.dumps(_sizes(scratch)))
                    shutil.rmtree(folder, ignore_errors=True)
                    scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise SetupError(f"could not fill the cache at {folder}: {error}; ABEYANCE_CACHE names another place") from None
    return folder


def is_whole(name: str) -> bool:
    """Whether every file is there at its full size. Contents were verified on arrival; hashing again is too slow."""
    folder = paths.cache() / name
    try:
        sizes = json.loads((folder / _INVENTORY).read_text())
        return all((folder / file).stat().st_size == size for file, size in sizes.items())
    except (OSError, ValueError):
        return False


def digest(*places: Path) -> str:
    """The SHA-256 of the contents of files, and of all files in folders."""
    total = hashlib.sha256()
    for place in places:
        for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
            if file.is_file():
                with file.open("rb") as stream:
                    hashlib.file_digest(stream, lambda: total)
    return total.hexdigest()


def fingerprint(value: object) -> str:
    """The SHA-256 of a value's JSON."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _sizes(folder: Path) -> dict[str, int]:
    return {str(file.relative_to(folder)): file.stat().st_size for file in folder.rglob("*") if file.is_file()}
