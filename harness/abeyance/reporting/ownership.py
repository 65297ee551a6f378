"""Which files in a folder of results are Abeyance's to replace.

A run that ends lists what it wrote, with digests, so that a file which someone adds or edits later is theirs. A run
that was killed, or an earlier release's, has listed nothing: its files are known by their places and first bytes.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from abeyance.artifacts.cache import digest
from abeyance.errors import InputError
from abeyance.files import read_text, replacing, validate

STAMP = ".abeyance-run"
PAGE = "index.html"

_FOLDERS = ("histories", "logs", "allure-results", "allure-report")
#: The place of each kind of file, and how it begins.
_SHAPES = {
    r"conformance\.json": rb'\{\s*"format": "abeyance-conformance"',
    r"summary\.md": rb"## Abeyance: ",
    r"qualification\.md": rb"## Abeyance qualification: ",
    r"index\.html": rb'(?s).*<meta name="generator" content="Abeyance">',
    r"histories/(watch|([^/]+/)?[^/]+/[^/]+)\.jsonl": rb'\{"format":"abeyance-history"|\Z',
    r"histories/([^/]+/)?[^/]+/[^/]+\.[^/]+\.png": rb"\x89PNG",
    r"logs/[^/]+-[0-9a-f]{6}/[^/]+/[^/]+\.log": rb"",
}
#: `watch` runs no pytest, so beside its history these are the watched command's.
_OF_PYTEST = {
    r"junit\.xml": rb"<\?xml[^>]*>\s*<testsuites",
    r"allure-results/[0-9a-f-]{36}-(result\.json|container\.json|attachment\.\w+)(\.tmp)?": rb"",
}


@dataclass
class Stamp:
    """What the file STAMP holds."""

    #: By place, the digest of each file as it was written.
    files: dict[str, str] = field(default_factory=dict)
    #: Whether those are all.
    sealed: bool = False
    #: What was there, and someone else's, when the run began.
    others: list[str] = field(default_factory=list)
    #: The folders that hold further runs which this one made.
    parts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Stamp":
        path = folder / STAMP
        if not path.exists():
            return cls(sealed=True)
        try:
            return validate(json.loads(read_text(path) or "{}"), cls, path)
        except (ValueError, RecursionError):
            raise InputError(f"{path}: damaged, so it is not known which files are whose; name another --out") from None

    def write(self, folder: Path) -> None:
        with replacing(folder / STAMP, mode=0o644) as file:
            json.dump(asdict(self), file)

    def owns(self, folder: Path, name: str) -> bool:
        path = folder / name
        if path.is_symlink() or not path.is_file():
            return False
        if name in self.files and name != PAGE:
            return self.files[name] == digest(path)
        # These are made from the rest, outside any run, and an earlier release listed them nowhere.
        rendered = name in (PAGE, "qualification.md") or name.startswith("allure-report/")
        return (rendered or not (self.sealed or name in self.others)) and _recognised(folder, name)


def candidates(folder: Path) -> Iterator[str]:
    """The files that lie where a run puts some."""
    yield from (name for name in ("junit.xml", "conformance.json", "summary.md", PAGE) if (folder / name).is_file())
    for name in _FOLDERS:
        for parent, _, files in os.walk(folder / name):
            yield from (str(Path(parent, each).relative_to(folder)) for each in files)


def _recognised(folder: Path, name: str) -> bool:
    path = folder / name
    if name.startswith("allure-report/"):
        stamp = folder / "allure-report" / STAMP  # It was written last.
        return stamp.exists() and path.stat().st_mtime_ns <= stamp.stat().st_mtime_ns
    if name == "junit.xml" and not (folder / "conformance.json").exists():  # A run writes the two together.
        return False
    shapes = _SHAPES if (folder / "histories/watch.jsonl").exists() else _SHAPES | _OF_PYTEST
    for place, beginning in shapes.items():
        if re.fullmatch(place, name):
            with path.open("rb") as file:
                return bool(re.match(beginning, file.read(1000)))
    return False
