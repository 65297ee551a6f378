"""What the two commands cost that people wait for most often: medians of several calls.

    python benchmarks/commands.py [--beside COMMIT] [--rounds 7]

One scenario runs under pytest on a kept cluster, whose servers are not counted. "Bare" is pytest with no plugin on an
empty test. It starts and removes that cluster, so run `abeyance down` first.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trees import parser_for, trees

_SCENARIO = "test_resource_that_the_queue_lacks_is_not_granted"


def median(rounds: int, command: list[str], folder: Path, env: dict[str, str]) -> tuple[float, float]:
    """Seconds, and those of the CPU."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once() -> tuple[float, float]:
        before = clocks()
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        after = clocks()
        return after[0] - before[0], after[1] - before[1]

    seconds, cpu = zip(*(once() for _ in range(rounds)), strict=True)
    return statistics.median(seconds), statistics.median(cpu)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with trees(options.beside) as found, tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "test_empty.py").write_text("def test_empty():\n    pass\n")
        no_plugin = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        _, bare = median(options.rounds, [sys.executable, "-m", "pytest"], Path(scratch), no_plugin)
        print(f"bare pytest: {bare:.2f} s of CPU")
        for tree in found:
            seconds, _ = median(options.rounds, tree.python("abeyance", "--help"), tree.root, tree.env())
            print(f"{tree.name}: abeyance --help: {seconds:.2f} s")
            command = tree.python("pytest", "-k", _SCENARIO, f"--abeyance-out={scratch}/{tree.name}")
            with tree.kept_cluster():
                seconds, cpu = median(options.rounds, command, tree.root, tree.env())
            print(f"{tree.name}: one scenario: {seconds:.2f} s, {cpu:.2f} s of CPU ({cpu / bare:.1f} times bare)")


if __name__ == "__main__":
    main()
