"""Running other programs, and quoting their last words."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from abeyance.errors import SetupError

_LINE_WIDTH = 400


def run(
    what: str,
    command: Sequence[str | Path],
    *,
    remedy: str = "",
    stdin: Path | None = None,
    shown: int = 15,
    **options: Any,
) -> str:
    """The command's output. Raises SetupError, "could not `what`", with the last `shown` lines of its errors."""
    try:
        with (stdin or Path(os.devnull)).open("rb") as source:
            done = subprocess.run(command, stdin=source, capture_output=True, errors="replace", **options)
        if not done.returncode:
            return str(done.stdout)
        lines = (done.stderr or done.stdout).splitlines()[-shown:]
    except OSError as error:
        lines = [str(error)]
    except subprocess.TimeoutExpired as error:
        lines = [f"{command[0]} gave no answer in {error.timeout:g} s"]
    raise SetupError(f"could not {what}", remedy=remedy, details=lines)


def follow(
    what: str, command: Sequence[str | Path], on_line: Callable[[str], None], *, cwd: Path, env: Mapping[str, str]
) -> None:
    """Like `run`, for a long command whose output shows its progress."""
    lines = []
    with subprocess.Popen(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line.rstrip())
                on_line(line)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise SetupError(f"could not {what}", details=lines[-15:])


def tail(lines: Sequence[str], count: int = 12) -> str:
    """The end of a log, to append to a message."""
    return "".join(f"\n  {line[:_LINE_WIDTH]}" for line in lines[-count:])
