"""Rendering allure-results/ with the user's own `allure` command."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from abeyance.errors import Inconclusive, InputError
from abeyance.files import read_text
from abeyance.reporting.output import replace_tree


def render(program: str, results: Mapping[str, Path], target: Path) -> None:
    """Replace `target` with a report of these results, given by the name of their run."""
    with tempfile.TemporaryDirectory() as folder:
        gathered, report = Path(folder, "allure-results"), Path(folder, "report")
        for name, source in results.items():
            shutil.copytree(source, gathered, dirs_exist_ok=True)
            for path in source.glob("*-result.json") if len(results) > 1 else ():
                (gathered / path.name).write_text(_of_run(path, name), encoding="utf-8")
        command = [str(Path(program).absolute()), "generate", gathered.name, "--output", report.name]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if done.returncode or not (report / "index.html").exists():
            raise Inconclusive(f"{program} rendered no report:\n{(done.stdout + done.stderr).strip()[-2000:]}")
        replace_tree(target, report)


def _of_run(path: Path, run: str) -> str:
    """Allure takes a test's second result for a retry, and a later pass would hide an earlier failure."""
    try:
        result = json.loads(read_text(path))
        result["parameters"] = [*result.get("parameters", ()), {"name": "run", "value": run}]
        result["historyId"] = f"{result.get('historyId')}-{run}"
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: not an Allure result: {error}") from None
    return json.dumps(result)
