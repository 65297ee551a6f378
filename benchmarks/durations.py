"""Renew the durations by which --shard balances, from a run or a folder of runs.

    python benchmarks/durations.py reports/runs/RUN

Scenarios that those runs lack keep their figures.
"""

import argparse
import json
from pathlib import Path

from abeyance.plugin.shard import DURATIONS, recorded_durations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path)
    seconds = json.loads(DURATIONS.read_text()) | recorded_durations(parser.parse_args().runs)
    DURATIONS.write_text(json.dumps(seconds, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
