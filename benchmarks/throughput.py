"""How many verdicts a run gives for its CPU and its time, with every process counted.

    python benchmarks/throughput.py scenarios [--beside COMMIT] [--rounds 1]
    python benchmarks/throughput.py programs [--beside COMMIT] [--time 3m] [--seed 1]

`scenarios` runs those of `kueue` that both trees have. `programs` explores with no shrinking, and divides the programs
that got a verdict by the command's whole time, with its start and its installs. Run `abeyance down` first.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cpu import Cost, cost
from trees import Tree, parser_for, trees

from abeyance.reporting.conformance import read_conformance


def measure(tree: Tree, *words: object) -> tuple[Cost, Counter[str]]:
    with tempfile.TemporaryDirectory() as out:
        command, null = tree.python("abeyance", *words, f"--out={out}"), subprocess.DEVNULL
        measured = cost(command, cwd=tree.root, env=tree.env(), stdout=null, stderr=null)
        if measured.status not in (0, 1):
            sys.exit(f"{tree.name}: exit status {measured.status}")
        return measured, Counter(str(each.verdict) for each in read_conformance(Path(out)).scenarios)


def scenarios(found: list[Tree], rounds: int) -> None:
    def ids(tree: Tree) -> dict[str, str]:
        listed = tree.output("pytest", "suites/kueue", "--collect-only", "-q").splitlines()
        return {each.partition("::")[2]: each for each in listed if "::" in each}

    offered = {tree: ids(tree) for tree in found}
    shared = [name for name in offered[found[0]] if name in offered[found[-1]]]
    for tree in found * rounds:
        measured, verdicts = measure(tree, "run", *(offered[tree][name] for name in shared))
        print(f"{tree.name}: {_tally(verdicts)}; {measured}", flush=True)


def programs(found: list[Tree], rounds: int, time: str, seed: int) -> None:
    for tree in found * rounds:
        measured, verdicts = measure(tree, "explore", f"--time={time}", f"--seed={seed}", "--shrink=0")
        rate = verdicts.total() / measured.seconds * 60
        print(f"{tree.name}: {rate:.1f} programs a minute ({_tally(verdicts)}); {measured}", flush=True)


def _tally(verdicts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in verdicts.most_common())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("what", choices=["scenarios", "programs"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--time", default="3m")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with trees(options.beside) as found:
        if options.what == "scenarios":
            scenarios(found, options.rounds)
        else:
            programs(found, options.rounds, options.time, options.seed)


if __name__ == "__main__":
    main()
