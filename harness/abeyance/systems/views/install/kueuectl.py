"""kueuectl. Nothing of it goes on a cluster, and it follows the Kueue under test."""

from pathlib import Path

from abeyance.artifacts import Artifacts, cache, tally
from abeyance.artifacts.pins import pins
from abeyance.artifacts.sources import executable
from abeyance.errors import NotRun
from abeyance.history import ComponentInfo

_BUILT_AT = "bin/kubectl-kueue"


def program(artifacts: Artifacts) -> tuple[Path, ComponentInfo]:
    """The user's, a checkout's own, or that of Kueue's release. Raises NotRun for a checkout that has none."""
    source, tool = artifacts.source("kueue"), pins().go["kueuectl"]
    if given := source.extra.get("kueuectl"):
        file = executable("kueue.kueuectl", given)
    elif source.checkout:
        if not (file := source.checkout / _BUILT_AT).is_file():
            raise NotRun(f"Kueue's checkout has no {_BUILT_AT}: `make kueuectl`, or --use kueue.kueuectl=FILE")
    else:
        release = tool.chosen(source)
        with tally() as fetched:
            file = artifacts.tool("kueuectl", release)
        origin = "the published program of" if fetched else tool.module
        return file, ComponentInfo(release, f"{origin} {release}", fetched=fetched)
    return file, ComponentInfo(source.version, f"a supplied build ({cache.digest(file)})")
