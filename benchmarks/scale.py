"""One large scenario: whether any event is lost, and the harness's share of the run's CPU.

    python benchmarks/scale.py [--jobs 1000] [--out DIR]

Each Job has a Workload and a pod with one GPU, and there is a fake GPU node for every five. The scenario fails unless
the history has as many changes of those three kinds as the API server's own metrics say that etcd sent it. CPU counts
from the command's start to its end, with the cluster's start, the verdict, teardown and the page. Run `abeyance down`
first.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from cpu import cost

SCENARIO = Path(__file__).with_name("scenarios") / "test_scale.py"


def measure(jobs: int, out: Path) -> int:
    command = [sys.executable, "-m", "abeyance", "run", str(SCENARIO), "-n0", "--out", str(out)]
    measured = cost(command, env=os.environ | {"ABEYANCE_SCALE": str(jobs)})
    if not measured.status:
        with next(out.glob("histories/**/*.jsonl")).open("rb") as history:
            events = sum(line.startswith(b'{"type":"change"') for line in history)
        print(f"{jobs:,} jobs: {events:,} events; harness {measured.memory / 2**20:,.0f} MiB\n{measured}")
    return measured.status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return measure(options.jobs, options.out or Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
