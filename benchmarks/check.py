"""How fast `abeyance check` judges, and how its time and memory grow with a history's length.

    python benchmarks/check.py HISTORY [--beside COMMIT] [--events 50000] [--times 10]

HISTORY is a real one that passes. Its changes are repeated under new names, and each repetition's objects are deleted
before the next, so the live objects stay as few as they were. The figures leave out the time to start the command.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from trees import Tree, parser_for, trees

from abeyance.files import read_lines
from abeyance.history import Change, End, History, Record, encode, read

_UNIQUE = re.compile(r"\bab-[0-9a-f]{6}|\b[0-9a-f]{8}(?=-[0-9a-f]{4}-)")


def repeated(source: History, events: int) -> Iterator[Record]:
    changes = [each for each in source.records if isinstance(each, Change)]
    last = {each.uid: each for each in changes}.values()
    changes += [replace(each, op="deleted", t=changes[-1].t) for each in reversed(last) if each.op != "deleted"]
    texts, span = [json.dumps(each.object) for each in changes], changes[-1].t + 0.001
    rounds = max(1, events // len(changes))
    for number in range(rounds):
        for index, (change, text) in enumerate(zip(changes, texts, strict=True)):
            obj = json.loads(_UNIQUE.sub(rf"\g<0>x{number}", text))
            obj["metadata"]["resourceVersion"] = str(number * len(changes) + index + 1)
            yield replace(change, t=number * span + change.t, object=obj)
    yield End(rounds * span)


def measure(tree: Tree, source: Path, events: int, path: Path) -> tuple[int, float, float]:
    """Events, seconds, and the peak of resident memory in MiB."""
    with path.open("w") as file:
        file.write(next(read_lines(source))[1])  # As it was written, so that an earlier commit can read it.
        file.writelines(map(encode, repeated(read(source), events)))
    with path.open("rb") as file:
        count = sum(1 for _ in file) - 2
    begun = time.perf_counter()
    child = subprocess.Popen(tree.python("abeyance", "check", path), env=tree.env(), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, child.returncode = time.perf_counter() - begun, os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"the repeated history does not pass: exit status {child.returncode}")
    return count, seconds, usage.ru_maxrss / 1024


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--events", type=int, default=50_000)
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    sizes = 1, options.events, options.events * options.times
    with trees(options.beside) as found, tempfile.TemporaryDirectory() as scratch:
        for tree in found:
            (_, start, _), *runs = (measure(tree, options.history, each, Path(scratch, "long.jsonl")) for each in sizes)
            for count, whole, memory in runs:
                rate = f"{count / (seconds := whole - start):,.0f} a second"
                print(f"{tree.name}: {count:,} events: {seconds:.1f} s, {rate}, {memory:.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
