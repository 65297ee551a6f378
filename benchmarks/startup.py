"""How long a warm run takes to reach its first scenario, against the bare processes.

    python benchmarks/startup.py [--rounds 3] [--suite kueue] [-n 4]

"Bare" is the same servers with the same flags and manifests, from the first of them starting until the operators
answer, in a process that has done its imports: no pytest, no workers, no recorder. Run `abeyance down` first.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kubernetes  # noqa: F401  Imported here so that the bare figure does not include it.

from abeyance.artifacts import Artifacts
from abeyance.backends import Topology, backend_named
from abeyance.environments.provider import Provider
from abeyance.environments.system import suite_environment
from abeyance.settings import Settings


def bare(suite: str, scratch: Path) -> float:
    environment, artifacts = suite_environment(suite), Artifacts({}, lambda _: None)
    packages = [each.package(artifacts) for each in environment.components]
    backend = backend_named("local")(scratch / "site", Topology.load(environment.topology), Settings(), artifacts)
    provider, begun = Provider(backend, None), time.time()
    try:
        provider.provide(packages)
        return time.time() - begun
    finally:
        provider.remove()


def run(suite: str, workers: int, out: Path) -> float:
    """Seconds from the command to the first step of any scenario."""
    command = [sys.executable, "-m", "abeyance", "run", suite, "-n", str(workers), "--out", str(out)]
    begun = time.time()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr or () if line.startswith(f"[{2 * workers}/"))
        child.terminate()
        child.communicate()
    results = [json.loads(file.read_text()) for file in (out / "allure-results").glob("*-result.json")]
    return float(min(step["start"] for each in results for step in each.get("steps", ())) / 1000 - begun)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--suite", default="kueue")
    parser.add_argument("-n", type=int, default=4)
    options = parser.parse_args()
    rounds = []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as scratch:
            rounds.append((bare(options.suite, Path(scratch)), run(options.suite, options.n, Path(scratch) / "out")))
        print("bare {:.1f} s, first scenario {:.1f} s".format(*rounds[-1]), flush=True)
    floor, first = map(statistics.median, zip(*rounds, strict=True))
    print(f"medians: bare {floor:.1f} s, first scenario {first:.1f} s ({first / floor:.2f} times)")


if __name__ == "__main__":
    main()
