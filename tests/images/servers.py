"""Registries on loopback."""

import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

from abeyance import timeouts

from .samples import digest


@contextmanager
def docker_registry(folder):
    """Debian's docker-registry, storing in `folder`. Yields HOST:PORT."""
    settings = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(folder)}}}
    (folder / "config.yml").write_text(json.dumps(settings | {"http": {"addr": "127.0.0.1:0"}}))
    log = folder / "log"
    command = ["docker-registry", "serve", folder / "config.yml"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + timeouts.STARTUP
            while not (listening := re.search(r'listening on (127\.0\.0\.1:\d+)"', log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield listening[1]
        finally:
            process.kill()


def push(host, repository, tag, manifest, blobs=()):
    base = f"http://{host}/v2/{repository}"
    for blob in blobs:
        with urlopen(Request(f"{base}/blobs/uploads/", method="POST")) as upload:
            _put(f"{upload.headers['Location']}&digest={digest(blob)}", blob, "application/octet-stream")
    _put(f"{base}/manifests/{tag}", manifest, json.loads(manifest)["mediaType"])


def _put(url, content, media_type):
    urlopen(Request(url, content, {"Content-Type": media_type}, method="PUT")).close()


def holding(manifest, blobs):
    """The answers of a registry that has this image under every name."""

    def answer(path, _=None):
        if "/manifests/" in path:
            return 200, {"Content-Type": json.loads(manifest)["mediaType"]}, manifest
        return 200, {}, next((blob for blob in blobs if path.endswith(digest(blob))), b"")

    return answer


@contextmanager
def scripted(answer, address="127.0.0.1"):
    """Replies with the status, headers and body of `answer(path, headers)`. Yields HOST:PORT.

    A form that is posted arrives as the path's query.
    """

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            if self.rfile.peek(1)[:1] != b"\x16":
                super().handle()
            else:  # crane tries TLS first.
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")

        def do_POST(self):
            self.path += "?" + self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.do_GET()

        def do_GET(self):
            status, headers, body = answer(self.path, self.headers)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer((address, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{address}:{server.server_port}"
        finally:
            server.shutdown()
