"""Writing so that a reader never sees half a file."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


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
