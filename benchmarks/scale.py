"""One large scenario: whether any event is lost, and the harness's share of the run's CPU.

    python benchmarks/scale.py [--beside COMMIT] [--jobs 1000] [--out DIR]

Each Job has a Workload and a pod with one GPU, and there is a fake GPU node for every five. The scenario fails unless
the history has as many changes of those three kinds as the API server's own metrics say that etcd sent it. CPU counts
from the command's start to its end, with the cluster's start, the verdict, teardown and the page. Run `abeyance down`
first.
"""

import json
import sys
import tempfile
from pathlib import Path

from cpu import cost
from trees import Tree, parser_for, trees


def measure(tree: Tree, jobs: int, out: Path) -> int:
    command = tree.python("abeyance", "run", "benchmarks/scenarios/test_scale.py", "-n0", "--out", out)
    measured = cost(command, cwd=tree.root, env=tree.env(ABEYANCE_SCALE=str(jobs)))
    if not measured.status:
        with next(out.glob("histories/**/*.jsonl")).open("rb") as history:
            events, ending = sum(line.startswith(b'{"type":"change"') for line in history), _ending(out)
        print(f"{tree.name}: {jobs:,} jobs: {events:,} events; harness {measured.memory / 2**20:,.0f} MiB; {measured}")
        print(f"{tree.name}: verdict and teardown: {ending:.1f} s, {ending / measured.seconds:.0%} of the run")
    return measured.status


def _ending(out: Path) -> float:
    """Seconds from the scenario's last claim to the end of its fixtures' teardown."""
    results, fixtures = (
        [json.loads(each.read_text()) for each in out.glob(f"allure-results/*-{what}.json")]
        for what in ("result", "container")
    )
    last = max(each["stop"] for each in results[0]["steps"] if each["name"].startswith("eventually"))
    return float(max(each.get("stop", 0) for fixture in fixtures for each in fixture.get("afters", ())) - last) / 1000


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with trees(options.beside) as found, tempfile.TemporaryDirectory() as scratch:
        return max(measure(each, options.jobs, (options.out or Path(scratch)).absolute() / each.name) for each in found)


if __name__ == "__main__":
    sys.exit(main())
