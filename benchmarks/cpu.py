"""The CPU seconds that a command costs, by program, with every process that it starts counted.

    python benchmarks/cpu.py abeyance run kueue

Processes are sampled, so each loses at most the last quarter of a second of its life. Run `abeyance down` first: the
servers of kept clusters are not the command's own.
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

_SAMPLE_EVERY = 0.25


@dataclass(frozen=True)
class Cost:
    status: int
    seconds: float
    cpu: Mapping[str, float]
    #: Of the command's own process, at its largest, in bytes.
    memory: int

    def __str__(self) -> str:
        largest = sorted(self.cpu.items(), key=lambda each: -each[1])[:7]
        shares = ", ".join(f"{name} {used:.1f}" for name, used in largest)
        return f"{sum(self.cpu.values()):.1f} s of CPU in {self.seconds:.1f} s: {shares}"


def cost(command: Sequence[str], env: Mapping[str, str] | None = None) -> Cost:
    begun, run = time.monotonic(), subprocess.Popen(command, env=env)
    first, memory = psutil.Process(run.pid), 0
    known, used = {first}, {}
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = max(memory, first.memory_info().rss)
            known.update(first.children(recursive=True))  # A server stays known after the worker that started it.
        known = {each for each in known if each.is_running()}  # The id of one that has ended may be another's by now.
        for each in known:
            with suppress(psutil.NoSuchProcess):
                # A process's name is cut short once it has ended.
                name = used[each][0] if each in used and each.status() == psutil.STATUS_ZOMBIE else _name(each)
                used[each] = name, sum(each.cpu_times()[:2])
        time.sleep(_SAMPLE_EVERY)
    cpu: dict[str, float] = defaultdict(float)
    for name, seconds in used.values():
        cpu[name] += seconds
    return Cost(run.returncode, time.monotonic() - begun, cpu, memory)


def _name(process: psutil.Process) -> str:
    return "harness" if process.name().startswith(("python", "abeyance", "pytest", "[pytest")) else process.name()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    print(result := cost(sys.argv[1:]))
    sys.exit(result.status)
