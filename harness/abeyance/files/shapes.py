"""Checking a file against the shape that it should have."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from abeyance.errors import InputError, unknown
from abeyance.files.documents import parse_yaml
from abeyance.files.reading import read_pasted

T = TypeVar("T")


class Model(BaseModel):
    """The shape of a file that people write. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


def read_yaml(path: Path, shape: type[T]) -> T:
    """The one document in `path`, checked against `shape`."""
    documents = parse_yaml(read_pasted(path), path)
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
