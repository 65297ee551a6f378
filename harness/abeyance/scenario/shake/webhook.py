"""An admission webhook on loopback that allows every write, once a function has had its way with the moment."""

import base64
import json
import secrets
import ssl
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from abeyance import timeouts
from abeyance.backends import pki
from abeyance.files import write_private
from abeyance.history import Obj

_NOTICE_STOP_EVERY = 0.02


class Webhook(ThreadingHTTPServer):
    def __init__(self, review: Callable[[Obj], None]) -> None:
        """`review` gets each AdmissionRequest in a thread of its own. The write goes on when it returns."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.review = review
        #: Known to the API server alone, so that no other program on this machine can pose as it.
        self.path = f"/{secrets.token_hex(16)}"
        ca = pki.authority("abeyance-shake")
        self.socket = _tls(pki.issue(ca, "shake")).wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )
        self.client_config = {
            "url": f"https://127.0.0.1:{self.server_port}{self.path}",
            "caBundle": base64.b64encode(ca.certificate_pem.encode()).decode(),
        }
        threading.Thread(target=self.serve_forever, args=[_NOTICE_STOP_EVERY], name="webhook", daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Webhook
    timeout = timeouts.REQUEST
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # The writer has gone, or the API server did not need the connection after all.
            super().handle()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0] != self.server.path:
            self.send_error(404)
            return
        review = json.loads(body)
        self.server.review(review["request"])
        response = {"uid": review["request"]["uid"], "allowed": True}
        answer = json.dumps({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *args: object) -> None:
        """The history has what matters."""


def _tls(pair: pki.Pair) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        context.load_cert_chain(write_private(Path(folder, "pair.pem"), pair.certificate_pem + pair.key_pem))
    return context
