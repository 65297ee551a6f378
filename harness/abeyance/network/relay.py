"""A TCP relay that can be closed, and that then drops every connection that it carries."""

import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress

LOOPBACK = "127.0.0.1"
_CHUNK = 65536
#: How soon it notices being closed, where closing a socket does not wake `accept`.
_WAKE_EVERY = 0.2


def bound(port: int = 0) -> socket.socket:
    """A socket on a loopback port. One that does not listen refuses connections, and keeps the port from others."""
    sock = socket.socket()
    # Not while a free port is being chosen, or the kernel may choose one that another such socket has.
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, bool(port))
    sock.bind((LOOPBACK, port))
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
    return sock


class Relay:
    def __init__(self, listener: socket.socket, target: tuple[str, int] | Callable[[], socket.socket]) -> None:
        """Carry each connection to `listener`, a bound socket, on to `target`: an address, or what connects."""
        self._listener = listener
        self._connect = target if callable(target) else lambda: socket.create_connection(target)
        self._open: set[socket.socket] = set()
        self._lock = threading.Lock()
        self._closed = False
        listener.listen()
        listener.settimeout(_WAKE_EVERY)
        self._acceptor = threading.Thread(target=self._accept, name="relay", daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        """Nothing passes once this returns."""
        with self._lock:
            self._closed = True
            _shut(self._listener, *self._open)
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while not self._closed:
            with suppress(OSError):
                threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        with near, suppress(OSError), closing(self._connect()) as far:
            with self._lock:
                if self._closed:
                    return
                self._open |= {near, far}
            back = threading.Thread(target=_pump, args=(far, near), daemon=True)
            back.start()
            _pump(near, far)
            back.join()
            with self._lock:
                self._open -= {near, far}


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        if sink.family != socket.AF_UNIX:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(_CHUNK):
            sink.sendall(data)
    _shut(source, sink)


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
