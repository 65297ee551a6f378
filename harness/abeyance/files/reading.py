"""Text files, however they were saved or pasted."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import IO

import webencodings

from abeyance.errors import InputError

#: The most characters that are held at once: a whole file, or one line of a file that is read by lines.
MAX_TEXT = 256 * 1024**2

_STANDARD_INPUT = (Path("-"), Path("/dev/stdin"))
_CHUNK = 8192
_GZIP = b"\x1f\x8b"
_FENCED = re.compile(r"\A(\s*)```\w*[ \t]*(\n.*\n)[ \t]*```\s*\Z", re.DOTALL)
#: A line's indentation and its key. Web pages put no-break spaces there; further on, one may be meant.
_LAYOUT = re.compile(r"""^[ \xa0-]*(?:[\w./"'-]+[ \xa0]*[:=][ \xa0]*)?""", re.MULTILINE)


def read_text(path: Path) -> str:
    return _bounded(read_head(path, MAX_TEXT + 1), path)


def read_head(path: Path, characters: int) -> str:
    text = io.StringIO()
    for piece in _pieces(path):
        text.write(piece)
        if text.tell() >= characters:
            break
    return text.getvalue()[:characters]


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. The file may be of any size."""
    number, line = 1, ""
    for part in (part for piece in _pieces(path) for part in io.StringIO(piece)):
        line += part
        if _bounded(line, path, number).endswith("\n"):
            if not line.isspace():
                yield number, line
            number, line = number + 1, ""
    if line.strip():
        yield number, line


def read_pasted(path: Path) -> str:
    """YAML or TOML, without what copying it from a page adds. Lines keep their numbers."""
    text = _FENCED.sub(r"\1\2", read_text(path))
    return _LAYOUT.sub(lambda match: match[0].replace("\xa0", " "), text) if "\xa0" in text else text


def _pieces(path: Path) -> Iterator[str]:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes, with any line endings. It may be gzipped, or a pipe."""
    try:
        source = Path(_drained(path).name) if path in _STANDARD_INPUT or path.is_fifo() else path
        with source.open("rb") as stored:
            raw = gzip.GzipFile(fileobj=stored) if stored.peek(2)[:2] == _GZIP else stored
            pieces, _ = webencodings.iter_decode(iter(partial(raw.read1, _CHUNK), b""), "utf-8", errors="strict")
            newlines = io.IncrementalNewlineDecoder(None, translate=True)
            yield from map(newlines.decode, pieces)
            yield newlines.decode("", final=True)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: a damaged gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


@cache
def _drained(pipe: Path) -> IO[bytes]:
    """A pipe gives its bytes once, and a file is opened several times. The copy goes with the process."""
    copy = tempfile.NamedTemporaryFile(prefix="abeyance-")  # noqa: SIM115
    with nullcontext(sys.stdin.buffer) if pipe in _STANDARD_INPUT else pipe.open("rb") as source:
        shutil.copyfileobj(source, copy)
    copy.flush()
    return copy


def _bounded(text: str, path: Path, line: int = 0) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"{path}{f', line {line}' if line else ''}: longer than {MAX_TEXT // 1024**2} MiB")
    return text
