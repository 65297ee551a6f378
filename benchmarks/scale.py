"""One large scenario: whether any event is lost, and the harness's share of the run's CPU.

    python benchmarks/scale.py [--jobs 1000] [--out DIR]

Each Job has a Workload and a pod with one GPU, and there is a fake GPU node for every five. The scenario fails unless
the history has as many changes of those three kinds as the API server's own metrics say that etcd sent it. CPU counts
from the command's start to its end, with the cluster's start, the verdict, teardown and the page. Run `abeyance down`
first.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

SCENARIO = Path(__file__).with_name("scenarios") / "test_scale.py"
_SAMPLE_EVERY = 0.5


def measure(jobs: int, out: Path) -> int:
    command = [sys.executable, "-m", "abeyance", "run", str(SCENARIO), "-n0", "--out", str(out)]
    begun, run = time.monotonic(), subprocess.Popen(command, env=os.environ | {"ABEYANCE_SCALE": str(jobs)})
    harness, memory = psutil.Process(run.pid), 0
    seconds: dict[int, tuple[str, float]] = {}  # By id alone: a process's name is cut short once it has ended.
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = max(memory, harness.memory_info().rss)
            for each in (harness, *harness.children(recursive=True)):
                name = "harness" if each.name() == harness.name() else each.name()
                seconds[each.pid] = name, sum(each.cpu_times()[:2])
        time.sleep(_SAMPLE_EVERY)
    if run.returncode:
        return run.returncode
    shares: Counter[str] = Counter()
    for name, used in seconds.values():
        shares[name] += round(used * 1000)
    with next(out.glob("histories/**/*.jsonl")).open("rb") as history:
        events = sum(line.startswith(b'{"type":"change"') for line in history)
    print(f"{jobs:,} jobs: {events:,} events in {time.monotonic() - begun:.0f} s; harness {memory / 2**20:,.0f} MiB")
    each_share = ", ".join(f"{name} {used / shares.total():.0%}" for name, used in shares.most_common(7))
    print(f"{shares.total() / 1000:.0f} s of CPU: {each_share}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return measure(options.jobs, options.out or Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
