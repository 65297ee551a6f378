"""What there is to judge in a folder. `check` and `report` both go by this, so neither passes over anything."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from abeyance.environments.system import systems
from abeyance.errors import InputError
from abeyance.files import read_head
from abeyance.history.format import has_header
from abeyance.reporting.conformance import FILE, Report, read_conformance
from abeyance.reporting.output import OF_RUN, PARTS
from abeyance.reporting.ownership import STAMP, Stamp
from abeyance.reporting.qualified import FILE as QUALIFICATION
from abeyance.reporting.qualified import read_qualified

#: Beside a run's histories, these hold copies of the failing ones.
_COPIES = ("allure-results", "allure-report")
_RECORD = re.compile(r'\s*(\Z|\{\s*"type":\s*"\w+",\s*"t":)')


@dataclass
class Find:
    """A run's folder, or one that holds histories and Workflows."""

    folder: Path
    report: Report | None = None
    #: The histories and Workflows in it, but for those in another find's folder.
    files: list[Path] = field(default_factory=list)
    #: What could not be opened, and why.
    unreadable: dict[Path, str] = field(default_factory=dict)
    #: The files that are neither, and are not the run's own.
    ignored: list[Path] = field(default_factory=list)

    @property
    def of_run(self) -> bool:
        return _is_run(self.folder)

    @property
    def killed(self) -> bool:
        """Then its histories are those of any part of what was selected. `watch` has one, which tells for itself."""
        ended = (self.folder / FILE).exists() or (self.folder / "histories/watch.jsonl").exists()
        return not (ended or Stamp.read(self.folder).sealed)

    @property
    def empty(self) -> bool:
        return not (self.report or self.files or self.unreadable or self.killed or read_qualified(self.folder))


def survey(places: Sequence[Path], *, spared: Callable[[list[Find]], object] = lambda finds: False) -> list[Find]:
    """Everything in these folders and below, once each. Raises InputError for a place that holds nothing to judge.

    `spared` says whether the caller has a use for such a place.
    """
    finds, seen = [], set[str]()
    for place in places:
        if not place.is_dir():
            raise InputError(f"{place}: {'not a folder' if place.exists() else 'no such folder'}")
    # A folder that is named gets a find of its own, even where it lies in another that is.
    seen.update(named := {os.path.realpath(each): each for each in reversed(places)})
    for place in reversed(named.values()):
        found = [find := Find(place), *_walk(place, find, seen)]
        nested = any(Path(each).parent.is_relative_to(place.resolve()) for each in named)
        if not nested and all(each.empty for each in found) and not spared(found):
            raise InputError(f"{place}: holds no history (*.jsonl), no Workflow and no {FILE}")
        finds += found
    return finds


def _walk(folder: Path, find: Find, seen: set[str]) -> Iterator[Find]:
    """Add what `folder` holds to `find`, and yield the finds that begin further down."""
    try:
        entries = sorted(folder.iterdir())
        top = folder == find.folder and find.of_run
    except OSError as error:
        find.unreadable[folder] = f"{folder}: {error.strerror}"
        return
    passed_over = [".git", *_open_run(find)] if top else [".git"]
    # Links come last, so that a folder goes by its own name.
    for path in sorted(entries, key=Path.is_symlink):
        if path.name in passed_over or (real := os.path.realpath(path)) in seen:
            continue
        if path.name == "allure-report" and os.path.lexists(path / STAMP):  # As an earlier release marked its own.
            continue
        seen.add(real)
        in_histories = path.is_relative_to(find.folder / "histories")
        if not os.path.isdir(path):  # noqa: PTH112 - pathlib's raises where it may not look.
            _sort(path, find)
        elif _is_run(path) or (path.is_symlink() and not in_histories):
            yield (inner := Find(path))
            yield from _walk(path, inner, seen)
        else:
            yield from _walk(path, find, seen)


def _is_run(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (FILE, STAMP, QUALIFICATION, "histories"))


def _open_run(find: Find) -> list[str]:
    """Read its report, and give the names in its folder that are the run's own and need no judging."""
    if os.path.lexists(path := find.folder / FILE):
        try:
            find.report = read_conformance(path)
        except InputError as error:
            find.unreadable[path] = str(error)
    # A gate's answer has weighed its baseline already.
    gate = find.report and find.report.changes is not None
    return [*OF_RUN, *_COPIES, STAMP, QUALIFICATION, *(PARTS if gate else ())]


def _sort(path: Path, find: Find) -> None:
    place = path.relative_to(find.folder).parts[0] if find.of_run else ""
    # Other programs write JSON Lines too, and a run's folder is a likely place for them.
    shared = place != "histories" and bool(find.report or os.path.lexists(find.folder / STAMP))
    try:
        if not path.exists():
            find.unreadable[path] = f"{path}: a link to nothing"
        elif path.is_file() and _to_judge(path, shared=shared):
            find.files.append(path)
        elif not (place == "logs" or place.startswith(".") or (place == "histories" and path.suffix == ".png")):
            find.ignored.append(path)
    except OSError as error:
        find.unreadable[path] = f"{path}: {error.strerror}"


def _to_judge(path: Path, *, shared: bool) -> bool:
    path.open("rb").close()  # A file that may not be read is not passed over.
    named = ".jsonl" in path.suffixes
    try:
        if has_header(path):
            return True
        if named:
            return not shared or bool(_RECORD.match(read_head(path, 100)))
        return any(each.holds_saved(path) for each in systems())
    except InputError:  # It is no text. Compressed or damaged, it may still be what its name says.
        return named
