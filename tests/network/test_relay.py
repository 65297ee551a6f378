"""The relay behind a link."""

import socket
import socketserver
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
