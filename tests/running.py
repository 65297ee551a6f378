"""Running the `abeyance` command as a user does, and reading what it wrote."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from abeyance import paths

COMMAND = [sys.executable, "-m", "abeyance"]


@dataclass
class Ran:
    status: int
    output: str
    out: Path

    @property
    def results(self):
        """By test name."""
        report = json.loads((self.out / "conformance.json").read_text())
        return {each["id"].rpartition("::")[2]: each for each in report["scenarios"]}

    def cluster(self, test):
        """What the report says of the main cluster that a scenario ran on."""
        report = json.loads((self.out / "conformance.json").read_text())
        return report["environments"][self.results[test]["environment"]]["main"]

    def named(self, prefix):
        return [result for name, result in self.results.items() if name.startswith(prefix)]


class User:
    """Someone with a folder and kept clusters of their own, who shares this machine's downloaded programs."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        self.cache.mkdir()
        for name in ("conda", "go", "manifests", "ports", "tools"):
            (paths.cache() / name).mkdir(parents=True, exist_ok=True)
            (self.cache / name).symlink_to(paths.cache() / name)
        self.env = os.environ | {"ABEYANCE_CACHE": str(self.cache)}
        self._runs = 0

    def abeyance(self, *words, cwd=None):
        words = list(map(str, words))
        self._runs += 1
        out = self.folder / f"out-{self._runs}"
        if words[0] in ("run", "hunt", "explore", "watch") and "--out" not in words:
            words[1:1] = ["--out", str(out)]
        return self.execute([*COMMAND, *words], out, cwd)

    def execute(self, command, out, cwd=None):
        done = subprocess.run(
            command, cwd=cwd or self.folder, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return Ran(done.returncode, done.stdout, out)

    def servers(self):
        """The processes that run in this user's cache."""
        listed = psutil.process_iter(["cwd", "status"])
        return [each for each in listed if (each.info["cwd"] or "").startswith(str(self.cache))]
