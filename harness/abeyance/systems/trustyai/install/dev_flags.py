"""Reading what people paste to name a build: a `devFlags` block, a DataScienceCluster, or the CI bot's comment.

Such text is seldom one valid YAML document, so the block is cut out by its indentation and parsed alone.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

from pydantic import Field, field_validator

from abeyance.artifacts.images.reference import parse_reference
from abeyance.errors import InputError
from abeyance.files import Model, parse_yaml, read_text, validate
from abeyance.history import dig

_KEY = re.compile(r" *(?P<name>[\w-]+):")
#: The labels in the bot's comment. In its Markdown each is a link, and each image is in backticks.
_LABELS = ("PR image", "LMES driver image", "LMES job image")
_IMAGE = r"{}(?:\]\([^)]*\))?\**:\** *`?([^\s`]+)"


class ManifestsEntry(Model):
    """One entry of `devFlags.manifests`, with Open Data Hub's defaults."""

    uri: str
    context_dir: str = Field(default="manifests", alias="contextDir")
    source_path: str = Field(default="", alias="sourcePath")

    @field_validator("uri")
    @classmethod
    def _is_url(cls, uri: str) -> str:
        if not re.match(r"https?://.", uri):
            raise ValueError(f"{uri!r} is not the http(s) address of a tarball")
        return uri

    @field_validator("context_dir", "source_path", mode="before")
    @classmethod
    def _stays_inside(cls, path: object) -> object:
        if isinstance(path, str) and ".." in PurePosixPath(path).parts:
            raise ValueError(f"{path!r} leads out of the tarball")
        return path.strip("/") if isinstance(path, str) else path or ""


@dataclass(frozen=True)
class DevFlags:
    manifests: ManifestsEntry
    image: str | None = None
    driver_image: str | None = None
    job_image: str | None = None


def read_dev_flags(path: Path) -> DevFlags:
    """Raises InputError. As in Open Data Hub, only the first entry of `manifests` counts."""
    text = re.sub(r"(?m)^(> ?)+", "", read_text(path).replace("\N{NO-BREAK SPACE}", " "))
    blocks = list(_blocks(text, path))
    if not blocks:
        raise InputError(f"{path}: no devFlags for trustyai; paste the block, a DataScienceCluster or the bot's text")
    if any(each != blocks[0] for each in blocks):
        raise InputError(f"{path}: holds {len(blocks)} devFlags blocks for trustyai that differ; keep one")
    entry = dig(blocks[0], "manifests", 0)
    if not isinstance(entry, dict):
        raise InputError(f"{path}: devFlags has no list of manifests")
    return DevFlags(validate(entry, ManifestsEntry, path), *(_image(text, label, path) for label in _LABELS))


def _blocks(text: str, path: Path) -> Iterator[object]:
    with suppress(ValueError, RecursionError):
        document = json.loads(text)
        for each in dig(document, "items", default=[document]):
            if block := dig(each, "spec", "components", "trustyai", "devFlags") or dig(each, "devFlags"):
                yield block
        return
    lines = text.splitlines()
    for at, line in enumerate(lines):
        if _key(line) == "devFlags" and _parent(lines[:at], _depth(line)) in ("", "trustyai"):
            block = textwrap.dedent("\n".join([line, *_below(lines[at + 1 :], _depth(line))]))
            yield parse_yaml("\n" * at + block, path)[0]["devFlags"]  # Padded, so that errors name the file's line.


def _parent(above: list[str], depth: int) -> str:
    """The key that a line of this depth is under; empty where that is prose or nothing."""
    line = next((each for each in reversed(above) if not _blank(each) and _depth(each) < depth), "")
    return _key(line) if re.fullmatch(r" *[a-z][\w-]*: *(#.*)?", line) else ""


def _below(lines: list[str], depth: int) -> Iterator[str]:
    return takewhile(lambda line: _blank(line) or _depth(line) > depth, lines)


def _key(line: str) -> str:
    return match["name"] if (match := _KEY.match(line)) else ""


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _blank(line: str) -> bool:
    return line.strip()[:1] in ("", "#")


def _image(text: str, label: str, path: Path) -> str | None:
    if not (match := re.search(_IMAGE.format(label), text)):
        return None
    try:
        parse_reference(match[1])
    except InputError as error:
        raise InputError(f"{path}: {label}: {error}") from None
    return match[1]
