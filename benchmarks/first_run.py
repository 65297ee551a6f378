"""What the README's first verdict costs from an empty cache, and then from the filled one.

    python benchmarks/first_run.py [--beside COMMIT] [--published]

It is one scenario of `kueue`, from the command's start to its end, with every download and compiler counted. With
`--published` it compiles nothing: the pinned builds are served from loopback under upstream's names, and Kubernetes'
own programs still come from conda-forge.
"""

import subprocess
import sys
import tempfile
from contextlib import nullcontext

from cpu import cost
from mirrors import published
from trees import parser_for, trees

_SCENARIO = "test_job_that_fits_runs"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--published", action="store_true")
    given = parser.parse_args()
    with trees(given.beside) as found, published() if given.published else nullcontext([]) as options:
        for tree in found:
            with tempfile.TemporaryDirectory() as scratch:
                words = "run", "kueue", "-k", _SCENARIO, f"--out={scratch}/out", *options
                env = tree.env(ABEYANCE_CACHE=f"{scratch}/cache")
                for cache in ("empty", "filled"):
                    measured = cost(tree.python("abeyance", *words), cwd=tree.root, env=env, stdout=subprocess.DEVNULL)
                    if measured.status:
                        sys.exit(f"{tree.name}: exit status {measured.status}")
                    print(f"{tree.name}, {cache} cache: {measured}", flush=True)


if __name__ == "__main__":
    main()
