"""The default suites, again and again beside a CPU hog: how many verdicts are false failures, or inconclusive.

    python benchmarks/soak.py DIR [--runs 20] [--abreast 1]

The hog is one process that spins at normal priority. Runs that are abreast each have their own clusters, and starve
each other too. Each run's results go into DIR, and those that are there already count, so a soak can be resumed.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from abeyance.reporting.conformance import FILE, read_conformance


def run(out: Path) -> float:
    begun, command = time.monotonic(), [sys.executable, "-m", "abeyance", "run", "--out", str(out)]
    with out.with_suffix(".log").open("w") as log:
        status = subprocess.run(command, stdout=log, stderr=log).returncode
    print(f"{out.name}: exit status {status} after {(seconds := time.monotonic() - begun):.0f} s", flush=True)
    return seconds


def finished(out: Path) -> bool:
    return (out / FILE).exists() and read_conformance(out).complete


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--abreast", type=int, default=1)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    outs = [options.folder / f"run-{number}" for number in range(1, options.runs + 1)]
    wanted = [each for each in outs if not finished(each)]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            with ThreadPoolExecutor(options.abreast) as pool:
                seconds = list(pool.map(run, wanted))
        finally:
            hog.kill()
    if unfinished := [each.name for each in outs if not finished(each)]:
        print(f"did not finish: {', '.join(unfinished)}")
    results = [(out, each) for out in filter(finished, outs) for each in read_conformance(out).scenarios]
    for out, each in results:
        if each.verdict in ("failed", "inconclusive"):
            print(f"{out.name}: {each.verdict}: {each.id}\n  {each.headline}")
    verdicts = Counter(str(each.verdict) for _, each in results)
    unsure = verdicts["inconclusive"] / (verdicts.total() - verdicts["not run"] or 1)
    print(", ".join(f"{count} {name}" for name, count in verdicts.most_common()), f"({unsure:.2%} inconclusive)")
    if seconds:
        print(f"a run took {statistics.median(seconds):.0f} s at the median")
    return int(bool(verdicts["failed"] or unfinished))


if __name__ == "__main__":
    sys.exit(main())
