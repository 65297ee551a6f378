"""This checkout and an earlier commit, to be measured in turn by one run of a benchmark."""

import argparse
import compileall
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Tree:
    name: str
    root: Path

    def env(self, **more: str) -> dict[str, str]:
        return os.environ | {"PYTHONPATH": str(self.root / "harness")} | more

    def python(self, module: str, *words: object) -> list[str]:
        """A command, to be run in `root` with `env`."""
        return [sys.executable, "-m", module, *map(str, words)]

    def output(self, module: str, *words: object) -> str:
        command = self.python(module, *words)
        return subprocess.run(command, cwd=self.root, env=self.env(), check=True, capture_output=True, text=True).stdout

    @contextmanager
    def kept_cluster(self) -> Iterator[None]:
        self.output("abeyance", "up")
        try:
            yield
        finally:
            self.output("abeyance", "down")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--beside", metavar="COMMIT", help="Measure this commit too, with the same Python.")
    return parser


@contextmanager
def trees(commit: str | None) -> Iterator[list[Tree]]:
    """The commit's, if one is given, and then this one. Each has its bytecode, as an installed package has."""
    with tempfile.TemporaryDirectory() as scratch:
        found = [Tree("this tree", _ROOT)]
        if commit:
            subprocess.run(["git", "archive", "-o", archive := Path(scratch, "tar"), commit], cwd=_ROOT, check=True)
            with tarfile.open(archive) as files:
                files.extractall(root := Path(scratch, "tree"), filter="data")
            found.insert(0, Tree(commit, root))
        for each in found:
            compileall.compile_dir(each.root / "harness", quiet=1)
        yield found
