"""What the README's first verdict costs from an empty cache, and then from the filled one.

    python benchmarks/first_run.py [--beside COMMIT] [-- OPTION...]

It is one scenario of `kueue`, from the command's start to its end, with every download and compiler counted. The
options go to `abeyance run`: `--published --registry-mirror HOST:PORT --file-mirror URL` measures upstream's own builds.
"""

import subprocess
import sys
import tempfile

from cpu import cost
from trees import parser_for, trees

_SCENARIO = "test_job_that_fits_runs"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("options", nargs="*", metavar="OPTION")
    given = parser.parse_args()
    with trees(given.beside) as found:
        for tree in found:
            with tempfile.TemporaryDirectory() as scratch:
                words = "run", "kueue", "-k", _SCENARIO, f"--out={scratch}/out", *given.options
                env = tree.env(ABEYANCE_CACHE=f"{scratch}/cache")
                for cache in ("empty", "filled"):
                    measured = cost(tree.python("abeyance", *words), cwd=tree.root, env=env, stdout=subprocess.DEVNULL)
                    if measured.status:
                        sys.exit(f"{tree.name}: exit status {measured.status}")
                    print(f"{tree.name}, {cache} cache: {measured}", flush=True)


if __name__ == "__main__":
    main()
