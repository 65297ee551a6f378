"""One HTTP request, and a server for a single-page application."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import urllib3

from abeyance.network.relay import LOOPBACK

_TIMEOUT = 20.0


@dataclass(frozen=True)
class Reply:
    status: int
    text: str


def fetch(url: str, headers: Mapping[str, str] | None = None, *, verify: bool = True) -> Reply:
    """GET, through no proxy and following no redirect, so a token goes only where it is sent. Raises OSError."""
    with (
        urllib3.PoolManager(cert_reqs="REQUIRED" if verify else "NONE", retries=False, timeout=_TIMEOUT) as pool,
        warnings.catch_warnings(action="ignore", category=urllib3.exceptions.InsecureRequestWarning),
    ):
        try:
            response = pool.request("GET", url, headers=headers, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise OSError(str(error)) from None
    return Reply(response.status, response.data.decode(errors="replace"))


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
