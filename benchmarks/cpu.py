"""The CPU seconds that a command costs, by program, with every process that it starts counted.

    python benchmarks/cpu.py abeyance run kueue

The total is the kernel's. The shares are sampled, and "brief" is what ended between two samples. Run `abeyance down`
first: the servers of kept clusters are not the command's own.
"""

import ctypes
import os
import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

_SAMPLE_EVERY, _WAIT_EVERY = 0.5, 0.02
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    status: int
    seconds: float
    cpu: Mapping[str, float]
    #: Of the command's own process, at its largest, in bytes.
    memory: int

    @property
    def total(self) -> float:
        return sum(self.cpu.values())

    def __str__(self) -> str:
        largest = sorted(self.cpu.items(), key=lambda each: -each[1])[:7]
        shares = ", ".join(f"{name} {used:.1f}" for name, used in largest)
        return f"{self.total:.1f} s of CPU in {self.seconds:.1f} s: {shares}"


def cost(command: Sequence[str], **options: Any) -> Cost:
    """`options` are those of `Popen`. No other child of this process may start or end meanwhile."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # A server outlives the worker that started it.
    others = set(psutil.Process().children(recursive=True))
    before, begun, run = _of_children(), time.monotonic(), subprocess.Popen(command, **options)
    first, memory, used, sampled = psutil.Process(run.pid), 0, {}, 0.0
    while run.returncode is None:
        if time.monotonic() - sampled >= _SAMPLE_EVERY:
            sampled, memory = time.monotonic(), max(memory, first.memory_info().rss)
            for each in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.NoSuchProcess):
                    if each.status() != psutil.STATUS_ZOMBIE:
                        used[each] = _name(each), sum(each.cpu_times()[:2])
        time.sleep(_WAIT_EVERY)
        _reap(run)
    seconds, cpu = time.monotonic() - begun, defaultdict(float)
    for name, own in used.values():
        cpu[name] += own
    cpu["brief"] = _of_children() - before - sum(cpu.values())
    return Cost(run.returncode, seconds, cpu, memory)


def _reap(run: subprocess.Popen[bytes]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == run.pid:
                run.returncode = os.waitstatus_to_exitcode(ended[1])


def _of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _name(process: psutil.Process) -> str:
    return "harness" if process.name().startswith(("python", "abeyance", "pytest", "[pytest")) else process.name()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    print(result := cost(sys.argv[1:]))
    sys.exit(result.status)
