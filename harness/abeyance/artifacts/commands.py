"""Running the programs that fetch and build."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from abeyance.errors import SetupError

_TAIL = 15


def run(
    what: str,
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """The command's output. Raises SetupError, "could not `what`", with the end of its error output."""
    try:
        done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise SetupError(f"could not {what}: {error}") from None
    if done.returncode:
        raise _failure(what, (done.stderr or done.stdout).splitlines())
    return done.stdout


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
        raise _failure(what, lines)


def _failure(what: str, lines: list[str]) -> SetupError:
    return SetupError(f"could not {what}:" + "".join(f"\n  {line}" for line in lines[-_TAIL:]))
