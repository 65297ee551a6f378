"""The folder that a run writes."""

import datetime
import re
import secrets
import shutil
from pathlib import Path

from abeyance.errors import InputError

#: Its presence says that the folder's results are ours to replace.
STAMP = ".abeyance-run"
_OURS = (
    "junit.xml",
    "conformance.json",
    "summary.md",
    "index.html",
    "allure-results",
    "allure-report",
    "histories",
    "logs",
)


def choose(asked: Path | None) -> Path:
    return asked or Path("reports/runs") / f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def prepare(folder: Path) -> None:
    """Make the folder, and clear an earlier run's results from it so that none is mistaken for this run's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = [folder / name for name in _OURS if (folder / name).exists()]
        if present and not (folder / STAMP).exists():
            raise InputError(f"--out {folder}: it holds a {present[0].name} that Abeyance did not write; name another")
        for path in present:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        (folder / STAMP).touch()
    except OSError as error:
        raise InputError(f"--out {folder}: {error.strerror}") from None


def history_path(scenario: str) -> str:
    """Where a scenario's history goes, relative to the folder: `histories/kueue/test_order/test_x.jsonl`."""
    file, _, name = scenario.partition("::")
    parts = [*Path(file).with_suffix("").parts[-2:], name] if name else [file]
    # Escaped, not replaced, so that two parameters never share a file.
    safe = [re.sub(r"[^\w.\[\]-]|^\.", lambda match: f"%{ord(match[0]):02x}", part) for part in parts]
    return f"histories/{'/'.join(safe)}.jsonl"
