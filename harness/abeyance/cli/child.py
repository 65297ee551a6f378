"""Another `abeyance run` or `hunt`, in a process of its own: pytest cannot be started twice in one."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from abeyance.settings import Settings


def run_child(settings: Settings, words: Sequence[str], verb: str = "run") -> int:
    """Run with exactly these settings, and return the exit status. Only its progress and errors are shown.

    An interrupt is passed on, and raised here once the run has written its reports and removed its clusters.
    """
    command = [sys.executable, "-m", "abeyance", verb, *words, *settings.arguments()]
    env = os.environ | {"ABEYANCE_SETTINGS": os.devnull, "GITHUB_ACTIONS": ""}
    received: list[int] = []
    null = subprocess.DEVNULL
    # In a session of its own it hears of a Ctrl-C once, from us; a second would cut its reports short.
    with subprocess.Popen(command, env=env, stdin=null, stdout=null, start_new_session=True) as child:

        def pass_on(number: int, _: object) -> None:
            if not received:
                child.terminate()
            received.append(number)

        previous = {each: signal.signal(each, pass_on) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        try:
            status = child.wait()
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt
    return status
