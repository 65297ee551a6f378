"""Loopback ports that stay a cluster's own while its servers start, and while one of them is down."""

import random
import socket
from contextlib import suppress
from pathlib import Path

from abeyance import paths
from abeyance.errors import SetupError

#: Below the range from which the kernel gives ports to outgoing connections.
_RANGE = range(20000, 32000)


def reserve(folder: Path, purpose: object) -> int:
    """The port that `folder` has for `purpose`; a free one the first time. It is reserved until the folder goes."""
    record = folder / "ports" / str(purpose)
    if record.exists():
        return int(record.read_text())
    claims = paths.cache() / "ports"
    for each in (record.parent, claims):
        each.mkdir(parents=True, exist_ok=True)
    # Not the module's generator, which a test plugin may have seeded alike in every process.
    for port in random.SystemRandom().sample(_RANGE, 500):
        claim = claims / str(port)
        with suppress(OSError), socket.socket() as probe:
            if claim.is_symlink() and not claim.exists():
                claim.unlink()
            probe.bind(("127.0.0.1", port))
            claim.symlink_to(record.parent)
            break
    else:
        raise SetupError(f"no free loopback port between {_RANGE.start} and {_RANGE.stop}")
    record.write_text(str(port))
    return port


def forget_released() -> None:
    for claim in (paths.cache() / "ports").glob("*"):
        if not claim.exists():
            claim.unlink(missing_ok=True)
