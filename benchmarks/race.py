"""How often the status race's window opens, and how long a round takes.

    abeyance up multikueue
    python benchmarks/race.py [--rounds 100] [--kind batch] [--abeyance-OPTION ...]

A round is the whole scenario test_status_while_suspended, one after another: joining a worker, the race, the verdict
and teardown. It has opened the window if it passed, which takes a refused unsuspension, a copy that runs, and a sync
witnessed while the job is suspended. The first round also pays for the recorder's start, and for any installing.
"""

import argparse
import statistics
import sys
from collections import defaultdict

import pytest

from abeyance.cli.launch import launch


class Rounds:
    def __init__(self, count: int) -> None:
        self._count = count
        self.seconds: dict[str, float] = defaultdict(float)
        self.opened = 0

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.fixturenames.append("round_")
        metafunc.parametrize("round_", range(1, self._count + 1))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.seconds[report.nodeid] += report.duration
        if extra := getattr(report, "abeyance", None):
            self.opened += extra["result"]["verdict"] == "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--kind", default="batch", choices=["batch", "jobset", "pytorch", "mpi"])
    options, settings = parser.parse_known_args()
    if options.rounds < 2:
        parser.error("--rounds must be 2 or more")
    rounds = Rounds(options.rounds)
    selection = ["-k", f"test_status_while_suspended and {options.kind}"]
    status = launch(["multikueue"], ["-n0", "-q", "-rN", "--no-header", *selection, *settings], rounds)
    if len(rounds.seconds) < 2:
        return status or 3
    first, *later = rounds.seconds.values()
    print(f"the window opened in {rounds.opened} of {options.rounds} rounds")
    print(
        f"seconds a round: median {statistics.median(later):.2f}, mean {statistics.mean(later):.2f}, "
        f"from {min(later):.2f} to {max(later):.2f}; the first took {first:.2f}"
    )
    return 0 if rounds.opened == options.rounds else 1


if __name__ == "__main__":
    sys.exit(main())
