"""A wait for a lock names its holder, and ends where it has a bound."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from abeyance import timeouts
from abeyance.errors import SetupError
from abeyance.locks import locked, try_lock

HOLDER = "import fcntl, sys; fcntl.flock(file := open(sys.argv[1], 'a'), fcntl.LOCK_EX); print(flush=True); input()"


@pytest.fixture
def holder(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path / "lock", "--use=token=hunter2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_a_bounded_wait_ends_and_names_the_holder(tmp_path, holder):
    with pytest.raises(SetupError) as raised, locked(tmp_path / "lock", "the thing", within=0.05):
        pass
    assert f"waited 0.05 s for the thing, held by process {holder.pid} (" in str(raised.value)
    assert "--use=token=[hidden]" in str(raised.value)


def test_a_long_wait_says_whom_it_waits_for_and_ends_with_the_holder(tmp_path, holder, monkeypatch):
    monkeypatch.setattr(timeouts, "LOCK_NOTICE", 0)
    said = []
    with locked(tmp_path / "lock", "the thing", progress=lambda text: (said.append(text), holder.kill())):
        assert said[0].startswith(f"waiting for the thing, held by process {holder.pid} (")
        assert said[0].count("process ") == 1


def test_shared_holders_keep_out_only_an_exclusive_one(tmp_path):
    with ExitStack() as held:
        assert [try_lock(tmp_path / "lock", held, shared=each) for each in (True, True, False)] == [True, True, False]
    with ExitStack() as held:
        assert try_lock(tmp_path / "lock", held)


FORKED = """
import os, sys
from contextlib import ExitStack
from pathlib import Path
from abeyance.locks import holders, try_lock

lock, (held, tell), (done, finish) = Path(sys.argv[1]), os.pipe(), os.pipe()
if not os.fork():
    try_lock(lock, stack := ExitStack())
    os.write(tell, b".")
    os.read(done, 1)
elif not os.fork():
    os.read(held, 1)
    print(holders(lock), flush=True)
    os.write(finish, b".")
else:
    os.wait(), os.wait()
"""


def test_a_run_does_not_seem_to_wait_for_itself(tmp_path):
    ran = subprocess.run([sys.executable, "-c", FORKED, tmp_path / "lock"], capture_output=True, text=True, timeout=60)
    assert ran.stdout.endswith("(another worker of this run)\n"), ran
