"""Reading what people save, and writing so that a reader never sees half a file."""

import codecs
import io
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from abeyance.errors import InputError, unknown

T = TypeVar("T")


class Model(BaseModel):
    """The shape of a file that people write. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


class _JsonLike(SafeConstructor):
    """Leaves timestamps as text, as Kubernetes does."""


_JsonLike.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_JsonLike.add_constructor("tag:yaml.org,2002:value", SafeConstructor.construct_yaml_str)


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open UTF-8, or the UTF-16 that PowerShell's `>` writes, with any line endings."""
    try:
        with path.open("rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            yield io.TextIOWrapper(raw, encoding="utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def parse_yaml(text: str, origin: object) -> list[Any]:
    """The documents in `text` that are not empty. Errors name `origin`."""
    yaml = YAML(typ="safe")
    yaml.Constructor = _JsonLike
    try:
        return [document for document in yaml.load_all(text) if document is not None]
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{origin}{line}: not valid YAML: {error.problem}") from None
    except YAMLError as error:
        raise InputError(f"{origin}: not valid YAML: {error}") from None


def read_yaml(path: Path, shape: type[T]) -> T:
    """The one document in `path`, checked against `shape`."""
    documents = parse_yaml(read_text(path), path)
    if len(documents) != 1:
        raise InputError(f"{path}: expected one YAML document, found {len(documents)}")
    return validate(documents[0], shape, path)


def validate(data: object, shape: type[T], origin: object) -> T:
    """Check `data` against `shape`. The error names `origin` and each wrong key."""
    adapter = TypeAdapter(shape)
    try:
        return adapter.validate_python(data)
    except ValidationError as error:
        schema = adapter.json_schema()
        keys = {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
        problems = []
        for problem in error.errors():
            where = [str(part) for part in problem["loc"]]
            extra = problem["type"] == "extra_forbidden"
            cause = unknown("key", where.pop(), keys) if extra else problem["msg"].removeprefix("Value error, ")
            problems.append(f"{'.'.join(where)}: {cause}" if where else cause)
        raise InputError("\n".join(f"{origin}: {problem}" for problem in problems)) from None


@contextmanager
def replacing(path: Path, *, mode: int = 0o600) -> Iterator[IO[str]]:
    """Write a file that takes the place of `path` whole, or not at all. By default only the user can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            yield file
        Path(name).chmod(mode)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_private(path: Path, content: str | dict[str, Any] | list[Any]) -> Path:
    """Write text, or data as JSON, to a file that only the user can read."""
    with replacing(path) as file:
        file.write(content if isinstance(content, str) else json.dumps(content))
    return path
