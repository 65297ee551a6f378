"""Workers that are forks. Each case runs in a Python of its own, since a process with threads is not forked."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux's workers are forks")

START = """
import atexit, os, sys, execnet, psutil
from abeyance.cli.forking import forked_workers

def ask(gateway, code):
    return gateway.remote_exec(f"import atexit, os, sys; channel.send({code})").receive()
"""


def run(code):
    done = subprocess.run([sys.executable, "-c", START + code], capture_output=True, text=True, timeout=120)
    assert not done.stderr
    return done.stdout.split()


def test_forks_have_the_imports_and_run_only_their_own_exit_handlers_and_a_further_worker_is_new():
    code = """
atexit.register(os.write, 1, b"parent ")
told, tell = os.pipe()
atexit.register(os.write, tell, b"inherited")
with forked_workers(2, ["colorsys"]):
    gateways = [execnet.makegateway("popen") for _ in range(3)]
    print(*[ask(each, "'colorsys' in sys.modules") for each in gateways])
    ask(gateways[0], f"bool(atexit.register(os.write, {tell}, b'own'))")
    execnet.default_group.terminate(60)
print(os.read(told, 100).decode(), len(psutil.Process().children()), flush=True)
"""
    assert run(code) == ["True", "True", "False", "own", "0", "parent"]


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"], ids=["unused", "parent-killed"])
def test_no_fork_outlives_the_command(ending):
    """A fork holds the standard error open, so `run` returns only once all have gone."""
    code = f"""
with forked_workers(3, []):
    print(len(psutil.Process().children()), flush=True)
    {ending}
"""
    assert run(code) == ["3"]
