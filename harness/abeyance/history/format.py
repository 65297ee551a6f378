"""Histories as JSON Lines: the header, then one record a line, in merged order."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from abeyance.errors import InputError
from abeyance.files import load_json, read_head, read_lines, replacing
from abeyance.history.objects import dump_json
from abeyance.history.records import (
    Change,
    ClusterInfo,
    ComponentInfo,
    End,
    Gap,
    Header,
    Line,
    Note,
    Record,
    Violation,
)

FORMAT = "abeyance-history"
VERSION = 1

_TYPES: dict[str, type[Record]] = {"change": Change, "note": Note, "gap": Gap, "violation": Violation, "end": End}
_NAMES = {type_: name for name, type_ in _TYPES.items()}
_DAMAGE = ValueError, KeyError, TypeError, AttributeError, OverflowError


@dataclass(frozen=True)
class History:
    header: Header
    #: In merged order. Can be iterated any number of times.
    records: Iterable[Record]


def encode(item: Header | Record) -> str:
    """One line of a history file."""
    fields: dict[str, Any]
    if isinstance(item, Header):
        fields = {"format": FORMAT, "version": VERSION, **asdict(item)}
    elif isinstance(item, Change):
        fields = {"type": "change", "t": item.t, "cluster": item.cluster, "op": item.op, "by": item.by}
        fields["object"] = item.object
    else:
        fields = {"type": _NAMES[type(item)], **asdict(item)}
    return dump_json(fields).decode() + "\n"


def write(history: History, path: Path) -> None:
    write_encoded(history.header, map(encode, history.records), path)


def write_encoded(header: Header, lines: Iterable[str], path: Path) -> None:
    with replacing(path, mode=0o644) as file:
        file.write(encode(header))
        file.writelines(lines)


def read(path: Path) -> History:
    """Open a history. Its records are read as they are iterated; either step raises InputError on damage."""
    _, first = next(read_lines(path), (0, ""))
    try:
        fields = load_json(first)
        known = fields.pop("format") == FORMAT
    except _DAMAGE as error:
        if FORMAT in first[:100]:
            raise InputError(f"{path}: damaged header: {_cause(error)}") from None
        known = False
    if not known:
        cause = "its first line is not a history's header" if first else "the file is empty"
        raise InputError(f"{path}: not an Abeyance history: {cause}")
    version = fields.pop("version", None)
    if version != VERSION:
        raise InputError(f"{path}: history format {version!r}, but this Abeyance reads format {VERSION}; upgrade it")
    try:
        return History(_header(fields), _Records(path))
    except _DAMAGE as error:
        raise InputError(f"{path}: damaged header: {_cause(error)}") from None


def _header(fields: dict[str, Any]) -> Header:
    for name, cluster in fields["clusters"].items():
        components = {key: ComponentInfo(**value) for key, value in cluster.get("components", {}).items()}
        fields["clusters"][name] = ClusterInfo(**{**cluster, "components": components})
    return Header(**fields)


def _record(line: str) -> Record:
    try:
        fields = from_json(line)
    except ValueError:  # It is quicker, but refuses lone surrogates, and its errors say less.
        fields = load_json(line)
    type_ = _TYPES[fields.pop("type")]
    fields["t"] = float(fields["t"])
    if type_ is Violation:
        fields["evidence"] = tuple(Line(**each) for each in fields.get("evidence", ()))
    elif type_ is Note and fields["what"] == "step" and fields["text"].startswith("delete "):
        # Early histories say what the scenario deleted only in these words.
        fields.setdefault("data", {}).setdefault("deletes", fields["text"].removeprefix("delete "))
    return type_(**fields)


def _cause(error: Exception) -> str:
    return f"missing or unknown {error}" if isinstance(error, KeyError) else str(error)


@dataclass(frozen=True)
class _Records:
    path: Path

    def __iter__(self) -> Iterator[Record]:
        lines = read_lines(self.path)
        next(lines, None)
        for number, line in lines:
            try:
                yield _record(line)
            except _DAMAGE as error:
                if isinstance(error, json.JSONDecodeError) and next(lines, None) is None:
                    return  # The writer was killed mid-line: the history has no end, and is judged as cut off.
                raise InputError(f"{self.path}, line {number}: damaged record: {_cause(error)}") from None


def has_header(path: Path) -> bool:
    return FORMAT in read_head(path, 4096).lstrip().partition("\n")[0]


def is_history(path: Path) -> bool:
    return ".jsonl" in path.suffixes or has_header(path)
