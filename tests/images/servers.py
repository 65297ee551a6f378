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


@contextmanager
def scripted(answer):
    """Replies with the status, headers and body of `answer(path, headers)`. Yields HOST:PORT."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.path, self.headers)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
