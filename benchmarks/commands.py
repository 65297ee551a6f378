"""How long the two commands take that people wait for most often: medians of several calls.

abeyance up
python benchmarks/commands.py [--rounds 9]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from abeyance import paths

_SCENARIO = "test_resource_that_the_queue_lacks_is_not_granted"


def median(rounds: int, program: str, *words: str) -> float:
    def once() -> float:
        begun = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name(program), *words], cwd=paths.DATA, check=True, capture_output=True
        )
        return time.perf_counter() - begun

    return statistics.median(once() for _ in range(rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print(f"abeyance --help: {median(rounds, 'abeyance', '--help'):.2f} s")
    with tempfile.TemporaryDirectory() as out:
        print(f"pytest -k {_SCENARIO}: {median(rounds, 'pytest', '-k', _SCENARIO, f'--abeyance-out={out}'):.2f} s")


if __name__ == "__main__":
    main()
