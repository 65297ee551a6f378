"""The real SDK against a stand-in for a multi-user install's API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from abeyance.errors import Inconclusive
from abeyance.scenario.pipelines.client import PipelinesApi

pytest.importorskip("kfp.kubernetes")


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({})

    def do_POST(self):
        self.server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer({"experiment_id": "e"})

    def answer(self, body):
        given = self.headers["Authorization"]
        self.send_response(200 if given == "Bearer right" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body if given == "Bearer right" else {"error": given.split()[1]}).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.posted, server.url = [], f"http://127.0.0.1:{server.server_port}/pipeline"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_token_and_namespace_are_sent(server):
    PipelinesApi(server.url, "right", "team", "ab-123456")
    assert server.posted == [{"display_name": "ab-123456", "namespace": "team"}]


def test_refused_token_is_inconclusive_and_is_not_repeated(server):
    with pytest.raises(Inconclusive, match=r"(?s)kfp\.token-file.*401") as refusal:
        PipelinesApi(server.url, "mistaken", "team", "ab-123456")
    assert "mistaken" not in str(refusal.value)
