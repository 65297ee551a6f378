"""The files that a cause leaves in the results. They are the user's to keep: no later run replaces one."""

from itertools import count
from pathlib import Path

from abeyance.explore.shrinking import Shrunk
from abeyance.explore.writing import as_module, as_report

FOLDER = "found"


def write_found(out: Path, name: str, shrunk: Shrunk, *, title: str, origin: str, tested: str) -> tuple[Path, Path]:
    """Returns the scenario's file, and the report's."""
    texts = {
        ".py": as_module({name: shrunk.program}, f"{title}\n\nFound on {tested} by\n{origin}"),
        ".md": as_report(shrunk.program, title=title, tested=tested, seen=shrunk.trial.text),
    }
    (out / FOLDER).mkdir(exist_ok=True)
    stems = (out / FOLDER / (f"{name}_{number}" if number > 1 else name) for number in count(1))
    stem = next(each for each in stems if not any(each.with_suffix(suffix).exists() for suffix in texts))
    for suffix, text in texts.items():
        stem.with_suffix(suffix).write_text(text, encoding="utf-8")
    return stem.with_suffix(".py"), stem.with_suffix(".md")


def account(shrunk: Shrunk, steps: int) -> str:
    """How far shrinking got, in a sentence. `steps` is how many the program had."""
    program, (failed, replays) = shrunk.program, shrunk.replays
    size = f"{len(program.steps)} steps in a world of {len(program.world)}"
    if not replays:
        return f"Not shrunk: {size}."
    if not failed:
        return f"Not shrunk, since none of {replays} replays failed: {size}."
    end = "" if shrunk.finished else ", when time ran out"
    return (
        f"Failed again in {failed} of {replays} replays. Shrunk from {steps} to {size}, in {shrunk.tries} tries{end}."
    )
