"""How long a warm run takes to reach its first scenario, against the bare processes.

    python benchmarks/startup.py [--beside COMMIT] [--rounds 3] [--suite kueue] [-n 4]

"Bare" is the same servers with the same flags and manifests, from the first of them starting until the operators
answer, in a process that has done its imports: no pytest, no workers, no recorder. Run `abeyance down` first.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from trees import Tree, parser_for, trees

from abeyance.artifacts import Artifacts
from abeyance.backends import Topology, backend_named, pki  # noqa: F401  The bare figure leaves out its import.
from abeyance.environments.provider import Provider
from abeyance.environments.system import suite_environment
from abeyance.settings import Settings
from abeyance.waiting import poll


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


def run(tree: Tree, suite: str, workers: int, out: Path) -> float:
    """Seconds from the command to the first step of any scenario."""
    command = tree.python("abeyance", "run", suite, "-n", workers, "--out", out)
    begun, null = time.time(), subprocess.DEVNULL

    def ended() -> list[Path]:
        return list((out / "allure-results").glob("*-result.json"))

    with subprocess.Popen(command, cwd=tree.root, env=tree.env(), stdout=null, stderr=null) as child:
        poll("some scenarios to end", lambda: len(ended()) >= 2 * workers)
        child.terminate()
    results = [json.loads(file.read_text()) for file in ended()]
    return float(min(step["start"] for each in results for step in each.get("steps", ())) / 1000 - begun)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--suite", default="kueue")
    parser.add_argument("-n", type=int, default=4)
    options = parser.parse_args()
    rounds = []
    with trees(options.beside) as found:
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                floor = bare(options.suite, Path(scratch))
                rounds.append([floor, *(run(it, options.suite, options.n, Path(scratch, it.name)) for it in found)])
    floor, *firsts = map(statistics.median, zip(*rounds, strict=True))
    print(f"bare: {floor:.1f} s")
    for tree, first in zip(found, firsts, strict=True):
        print(f"{tree.name}: first scenario after {first:.1f} s ({first / floor:.2f} times)")


if __name__ == "__main__":
    main()
