"""The folder that a run writes. Only what Abeyance wrote there is ever replaced, and only once the next run starts."""

import datetime
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from abeyance.artifacts.cache import digest
from abeyance.errors import InputError, full_disk
from abeyance.files import replacing
from abeyance.reporting.ownership import PAGE, STAMP, Stamp, candidates

#: The files that every run writes, and those that `watch` does.
OF_RUN = ("junit.xml", "conformance.json", "summary.md", PAGE)
OF_WATCH = ("conformance.json", PAGE, "histories/watch.jsonl")
#: Where a gate keeps the further runs that it makes.
PARTS = ("baseline", "repeats")
#: In bytes. File systems take 255, and a screenshot adds its own name to its history's.
_LONGEST_NAME = 200


def choose(asked: Path | None) -> Path:
    return asked or Path("reports/runs") / f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def check(folder: Path, names: Iterable[str]) -> None:
    """Make the folder. Raises InputError if someone else's file has one of the `names` that are to be written."""
    with _named(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _require_free(folder, names)


def prepare(folder: Path, names: Iterable[str] = OF_WATCH) -> None:
    """A run starts: `check`, and clear an earlier run's results so that none is mistaken for this run's."""
    check(folder, names)
    clear(folder)
    with _named(folder):
        Stamp(others=list(candidates(folder))).write(folder)


def seal(folder: Path) -> None:
    """The run has ended: whatever comes into the folder later, but for through `writing`, is someone else's."""
    stamp = Stamp.read(folder)
    stamp.files |= {name: digest(folder / name) for name in _own(folder, stamp)}
    stamp.sealed, stamp.others = True, []
    stamp.write(folder)


def results_in(folder: Path) -> list[Path]:
    """The files that the next run in this folder would remove."""
    with _named(folder):
        runs = [folder, *_parts(folder)]
        return [run / name for run in runs for name in _own(run, Stamp.read(run))]


def clear(folder: Path) -> None:
    with _named(folder):
        for path in [*results_in(folder), *(run / STAMP for run in [*_parts(folder), folder])]:
            _remove(path, folder)


def part(folder: Path, name: str) -> Path:
    """The folder, one of PARTS, for further runs that belong to this one and are replaced with it."""
    stamp = Stamp.read(folder)
    stamp.parts = sorted({*stamp.parts, name})
    stamp.write(folder)
    return folder / name


@contextmanager
def writing(path: Path) -> Iterator[IO[str]]:
    """Write one of a run's own files, such as summary.md. Raises InputError if someone else's is in its place."""
    folder = path.parent
    check(folder, [path.name])
    with replacing(path, mode=0o644) as file:
        yield file
    stamp = Stamp.read(folder)
    stamp.files[path.name] = digest(path)
    stamp.write(folder)


def replace_tree(target: Path, source: Path) -> None:
    """Move the files of `source` into `target`, a folder within a run's, in place of those that we put there before."""
    folder = target.parent
    new = {str(target.name / each.relative_to(source)): each for each in source.rglob("*") if each.is_file()}
    check(folder, new)
    with _named(folder):
        stamp = Stamp.read(folder)
        for name in _own(folder, stamp):
            if name.startswith(f"{target.name}/"):
                _remove(folder / name, folder)
                stamp.files.pop(name, None)
        for name, file in new.items():
            stamp.files[name] = digest(file)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, folder / name)
        stamp.write(folder)


def history_path(scenario: str) -> str:
    """Where a scenario's history goes, relative to the folder: `histories/kueue/test_order/test_x.jsonl`."""
    file, _, name = scenario.partition("::")
    parts = [*Path(file).with_suffix("").parts[-2:], name] if name else [file]
    # Escaped, not replaced, so that two parameters never share a file.
    safe = [re.sub(r"[^\w.\[\]-]|^\.", lambda match: f"%{ord(match[0]):02x}", part) for part in parts]
    return f"histories/{'/'.join(map(_short, safe))}.jsonl"


def _short(name: str) -> str:
    if len(whole := name.encode()) <= _LONGEST_NAME:
        return name
    return f"{whole[: _LONGEST_NAME - 13].decode(errors='ignore')}-{hashlib.sha256(whole).hexdigest()[:12]}"


def _parts(folder: Path) -> list[Path]:
    named = (folder / name for name in PARTS if name in Stamp.read(folder).parts)
    return [each.parent for part in named if not part.is_symlink() for each in part.rglob(STAMP)]


def _own(folder: Path, stamp: Stamp) -> list[str]:
    return [name for name in candidates(folder) if stamp.owns(folder, name)]


def _require_free(folder: Path, names: Iterable[str]) -> None:
    stamp = Stamp.read(folder)
    for name in names:
        if os.path.lexists(folder / name) and not stamp.owns(folder, name):
            how = "it has been changed since Abeyance wrote it" if name in stamp.files else "Abeyance did not write it"
            raise InputError(f"{folder / name}: {how}; move it, or name another folder with --out")


def _remove(path: Path, folder: Path) -> None:
    """And the folders within `folder` that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in path.relative_to(folder).parents[:-1]:
            if parent != Path("allure-results"):  # Allure's plugin has made it for the next run already.
                (folder / parent).rmdir()


@contextmanager
def _named(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if full_disk(error):
            raise
        raise InputError(f"--out {folder}: {error.strerror}") from None
