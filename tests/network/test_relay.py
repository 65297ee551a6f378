"""The relay behind a link, and the launcher that gives a program a network of its own."""

import socket
import socketserver
import subprocess
import sys
import threading

import pytest

from abeyance.network.relay import LOOPBACK, Relay, bound


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            self.wfile.write(line)


@pytest.fixture
def echo():
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address
        server.shutdown()


def answer(connection):
    connection.sendall(b"hello\n")
    return connection.recv(100)


def test_closing_drops_connections_and_refuses_new_ones_until_reopened(echo):
    with bound() as reservation:
        address = reservation.getsockname()
        relay = Relay(bound(address[1]), echo)
        with socket.create_connection(address, timeout=10) as connection:
            assert answer(connection) == b"hello\n"
            relay.close()
            assert connection.recv(100) == b""
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)

        relay = Relay(bound(address[1]), echo)
        with socket.create_connection(address, timeout=10) as connection:
            assert answer(connection) == b"hello\n"
        relay.close()


GUEST = """
import socket, sys
reach, serve = map(int, sys.argv[1:3])
listener = socket.create_server(("127.0.0.1", serve))
print(open(sys.argv[3]).read(), "eth0" in dict(socket.if_nameindex()).values(), flush=True)
visitor = listener.accept()[0]
with socket.create_connection(("127.0.0.1", reach)) as out:
    out.sendall(visitor.recv(100))
    visitor.sendall(out.recv(100))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="namespaces are Linux's")
def test_sandboxed_program_is_reached_and_reaches_out(echo, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/file").write_text("mounted")
    with bound() as reservation:
        port = reservation.getsockname()[1]
        options = [f"--reach={echo[1]}", f"--serve={port}", "--mount", tmp_path / "source", tmp_path / "target"]
        guest = [sys.executable, "-c", GUEST, str(echo[1]), str(port), tmp_path / "target/file"]
        command = [sys.executable, "-m", "abeyance.network.sandbox", *options, "--", *guest]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
            assert program.stdout.readline() == "mounted False\n"
            with socket.create_connection((LOOPBACK, port), timeout=10) as connection:
                assert answer(connection) == b"hello\n"
            assert program.stdout.read() == ""  # Its relays share the pipe, so they have ended too.
    assert not (tmp_path / "target/file").exists()
