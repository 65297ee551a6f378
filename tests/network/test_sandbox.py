"""The sandbox that gives a program a fixed path, or a network of its own."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from abeyance.artifacts import Artifacts
from abeyance.backends import sandbox
from abeyance.errors import SetupError
from abeyance.network.relay import LOOPBACK, bound

ARTIFACTS = Artifacts({}, print)
GUEST = """
import socket, sys
reach, serve = map(int, sys.argv[1:])
listener = socket.create_server(("127.0.0.1", serve))
print("eth0" in dict(socket.if_nameindex()).values(), flush=True)
visitor = listener.accept()[0]
with socket.create_connection(("127.0.0.1", reach)) as out:
    out.sendall(visitor.recv(100))
    out.recv(1)  # Its relays end when it does, so it waits until this has arrived.
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="namespaces are Linux's")


@on_linux
def test_program_with_its_own_network_is_reached_and_reaches_out(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as server, bound() as reservation:
        server.settimeout(10)
        reach, serve = server.getsockname()[1], reservation.getsockname()[1]
        launcher = sandbox.launcher("guest", ARTIFACTS, {}, reach=reach, serve=serve)
        for _ in range(2):  # An operator is restarted with the same command.
            command = [*launcher, sys.executable, "-c", GUEST, str(reach), str(serve)]
            with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as program:
                assert program.stdout.readline() == "False\n"
                with socket.create_connection((LOOPBACK, serve), timeout=10) as connection:
                    connection.sendall(b"hello")
                    with server.accept()[0] as arrived:
                        assert arrived.recv(100) == b"hello"
                assert program.stdout.read() == ""  # Its relays share the pipe, so they have ended too.


@on_linux
@pytest.mark.parametrize("inside", ["/abeyance-test/file", "/var/run/abeyance-test/file"])
def test_mount_is_seen_only_inside(tmp_path, inside):
    (tmp_path / "file").write_text("mounted")
    launcher = sandbox.launcher("guest", ARTIFACTS, {inside: tmp_path / "file"})
    assert subprocess.check_output([*launcher, "cat", inside]) == b"mounted"
    assert not Path(inside).parent.exists()


@pytest.mark.parametrize(("system", "remedy"), [("darwin", "only Linux has"), ("linux", "not permitted.*sysctl")])
def test_machine_with_no_namespaces_is_told_what_to_do(tmp_path, monkeypatch, system, remedy):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'uid map: not permitted' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.platform", system)
    with pytest.raises(SetupError, match=f"(?s)guest needs /fixed.*{remedy}") as raised:
        sandbox.launcher("guest", ARTIFACTS, {"/fixed": tmp_path})
    assert "--backend kind" in str(raised.value)
