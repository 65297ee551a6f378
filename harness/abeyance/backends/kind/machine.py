"""What kind needs of this machine."""

import ctypes
import os
import sys

from abeyance.backends.base import Diagnosis
from abeyance.backends.kind.engine import Engine
from abeyance.errors import SetupError

#: A node's systemd, containerd and kubelet hold about ten, and each pod on it a few more.
_INOTIFY_PER_NODE = 20


def engine() -> Diagnosis:
    try:
        return Diagnosis("container engine", Engine.find().name)
    except SetupError as error:
        return Diagnosis("container engine", error.cause, error.remedy)


def inotify(nodes: int) -> Diagnosis:
    """With too few, a node's programs fail minutes later with "too many open files"."""
    needed = nodes * _INOTIFY_PER_NODE
    free = _open_inotify(needed)
    if free >= needed:
        return Diagnosis("inotify instances", f"enough for {nodes} node(s)")
    remedy = "raise the limit, as with `sudo sysctl fs.inotify.max_user_instances=1024`"
    return Diagnosis("inotify instances", f"{free} free, and {nodes} node(s) need {needed}", remedy)


def _open_inotify(wanted: int) -> int:
    """How many could be opened. The kernel tells its limit, but not how much of it is in use."""
    if sys.platform != "linux":
        return wanted  # The nodes run in the engine's own virtual machine.
    libc, opened = ctypes.CDLL(None), list[int]()
    while len(opened) < wanted and (descriptor := libc.inotify_init1(os.O_CLOEXEC)) >= 0:
        opened.append(descriptor)
    for descriptor in opened:
        os.close(descriptor)
    return len(opened)
