"""A launcher that relays connections for as long as the program that it becomes.

One runs on each side of a sandbox that has no network. They meet at Unix sockets in the working directory, which both
can see. Usage: FROM=TO... -- COMMAND, where each end is a loopback port or a socket's name.
"""

import os
import socket
import sys
from functools import partial
from pathlib import Path

from abeyance.network.relay import LOOPBACK, Relay, bound


def launch(routes: list[str], command: list[str]) -> None:
    listeners = {_listen(near): far for near, far in (each.split("=") for each in routes)}
    alive, life = os.pipe()
    if os.fork() == 0:
        try:
            os.close(life)
            for listener, far in listeners.items():
                Relay(listener, (LOOPBACK, int(far)) if far.isdigit() else partial(_connect, far))
            os.read(alive, 1)  # Returns when the program has ended.
        finally:
            os._exit(0)
    os.set_inheritable(life, True)
    os.execv(command[0], command)


def _listen(end: str) -> socket.socket:
    listener = bound(int(end)) if end.isdigit() else socket.socket(socket.AF_UNIX)
    if not end.isdigit():
        Path(end).unlink(missing_ok=True)
        listener.bind(end)
    listener.listen()
    return listener


def _connect(name: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(name)
    return connection


if __name__ == "__main__":
    split = sys.argv.index("--")
    launch(sys.argv[1:split], sys.argv[split + 1 :])
