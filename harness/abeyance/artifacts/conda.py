"""Installing one conda-forge package, with its dependencies. py-rattler checks each download's SHA-256.

It runs as a program of its own, so that an interrupt ends its native threads along with it.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path


async def _install(spec: str, scratch: Path, final: Path, repodata: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(["conda-forge"], [spec], Gateway(repodata), virtual_packages=VirtualPackage.detect())
    with tempfile.TemporaryDirectory(dir=scratch) as downloads:
        await install(records, scratch, Path(downloads), show_progress=False, alternative_target_prefix=final)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], *map(Path, sys.argv[2:])))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # Its threads can crash an interpreter that shuts down in the ordinary way.
