"""One HTTP request, and a server for a single-page application."""

import http.client
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from abeyance.network.relay import LOOPBACK

_TIMEOUT = 20.0


@dataclass(frozen=True)
class Reply:
    status: int
    text: str


def fetch(url: str, headers: Mapping[str, str] | None = None, *, verify: bool = True) -> Reply:
    """GET, through no proxy and following no redirect, so a token goes only where it is sent. Raises OSError."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=_TIMEOUT)
    if parts.scheme == "https":
        context = ssl.create_default_context() if verify else ssl._create_unverified_context()
        connection = http.client.HTTPSConnection(parts.netloc, timeout=_TIMEOUT, context=context)
    with closing(connection):
        try:
            connection.request("GET", parts._replace(scheme="", netloc="").geturl() or "/", headers=dict(headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(errors="replace"))
        except http.client.HTTPException as error:
            raise OSError(f"not an HTTP answer: {error!r}") from None


class _Pages(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        file = Path(super().translate_path(path))
        return str(file if file.is_file() else Path(self.directory, "index.html"))

    def handle(self) -> None:
        with suppress(ConnectionError):  # The browser has closed the page.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Quietly."""


@contextmanager
def serve_pages(folder: Path) -> Iterator[int]:
    """Serve the folder's files on a loopback port, and its index.html for any other path."""
    with ThreadingHTTPServer((LOOPBACK, 0), partial(_Pages, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], name="pages", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
