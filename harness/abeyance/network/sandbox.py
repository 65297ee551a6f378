"""A launcher for programs that insist on listening on every interface, or on a fixed port.

It becomes the program, in a network namespace that has only a loopback interface. The ports that must cross are
relayed by two children, which end with it. It needs Linux with unprivileged user namespaces, and no root.
"""

import argparse
import ctypes
import fcntl
import os
import socket
import struct
import sys
from collections.abc import Callable
from pathlib import Path

from abeyance.network.relay import LOOPBACK, Relay, bound

_NEW_MOUNTS, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_MS_BIND = 0x1000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def launch(command: list[str], reach: int, serve: int | None, mount: tuple[str, str] | None) -> None:
    """Run `command` so that it reaches this machine's port `reach`, and so that its own port `serve` is reached."""
    # A socket stays in the namespace that made it, so each child listens on one side and connects on the other.
    alive, life = os.pipe()
    here, there = socket.socketpair()

    def carry_out() -> None:
        here.close()
        for descriptor in socket.recv_fds(there, 1, 1)[1]:
            Relay(socket.socket(fileno=descriptor), (LOOPBACK, reach))

    _fork(carry_out, alive, life)
    outside = bound(serve) if serve else None
    if outside:
        outside.listen()
    _enter(mount)
    inside = bound(reach)
    inside.listen()
    socket.send_fds(here, [b"."], [inside.fileno()])
    if outside and serve:
        _fork(lambda: Relay(outside, (LOOPBACK, serve)), alive, life)
    os.set_inheritable(life, True)
    os.execv(command[0], command)


def _fork(start: Callable[[], object], alive: int, life: int) -> None:
    if os.fork() == 0:
        try:
            os.close(life)
            start()
            os.read(alive, 1)  # Returns when the program has ended.
        finally:
            os._exit(0)


def _enter(mount: tuple[str, str] | None) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def check(status: int) -> None:
        if status:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    maps = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    check(libc.unshare(_NEW_USERS | _NEW_NETWORK | _NEW_MOUNTS))
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    if mount:
        source, target = mount
        Path(target).mkdir(parents=True, exist_ok=True)
        check(libc.mount(os.fsencode(source), os.fsencode(target), None, _MS_BIND, None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reach", type=int, required=True)
    parser.add_argument("--serve", type=int)
    parser.add_argument("--mount", nargs=2, metavar=("SOURCE", "TARGET"))
    parser.add_argument("command", nargs="+")
    given = parser.parse_args()
    try:
        launch(given.command, given.reach, given.serve, given.mount)
    except OSError as error:
        sys.exit(f"could not run {given.command[0]} in a network namespace of its own: {error}")


if __name__ == "__main__":
    main()
