"""The real SDK against a stand-in for a multi-user install's API."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from backends.stand_ins import bare_certificate, server_tls, serving

from abeyance.errors import Inconclusive
from abeyance.scenario.findings import Broken
from abeyance.systems.kfp.scenario.client import PipelinesApi

pytest.importorskip("kfp.kubernetes")


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"multi_user": True} if "healthz" in self.path else {})

    def do_POST(self):
        self.server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.server.refusal:
            self.answer({"message": self.server.refusal[1]}, self.server.refusal[0])
        elif self.server.posted[-1].get("namespace"):
            self.answer({"experiment_id": "e"})
        else:
            self.answer({"message": "it has no namespace"}, 400)

    def answer(self, body, status=200):
        given = self.headers["Authorization"]
        self.send_response(status if given == "Bearer right" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body if given == "Bearer right" else {"error": given.split()[1]}).encode())


@pytest.fixture
def server():
    with serving(HTTPServer(("127.0.0.1", 0), StandIn)) as server:
        server.refusal = None
        server.posted, server.url = [], f"http://127.0.0.1:{server.server_port}/pipeline"
        yield server


def test_token_and_namespace_are_sent(server):
    PipelinesApi(server.url, "right", "team", "ab-123456")
    assert server.posted == [{"display_name": "ab-123456", "namespace": "team"}]


def test_refused_token_is_inconclusive_and_is_not_repeated(server):
    with pytest.raises(Inconclusive, match=r"(?s)kfp\.token-file.*401") as refusal:
        PipelinesApi(server.url, "mistaken", "team", "ab-123456")
    assert "mistaken" not in str(refusal.value)


def test_missing_namespace_is_no_fault_of_kfp(server):
    with pytest.raises(Inconclusive, match=r"multi-user.*--use kfp\.run-namespace"):
        PipelinesApi(server.url, "right", None, "ab-123456")


@pytest.mark.parametrize("namespace", ["team", None])
def test_refused_token_is_met_with_the_audience(server, namespace):
    with pytest.raises(Inconclusive, match=r"--audience=pipelines\.kubeflow\.org"):
        PipelinesApi(server.url, "mistaken", namespace, "ab-123456")


@pytest.mark.parametrize(
    ("refusal", "outcome", "said"),
    [
        ((400, "An experiment cannot have an empty namespace in multi-user mode"), Inconclusive, "run-namespace=NAME"),
        ((500, "Internal error: Unauthenticated: no identity"), Inconclusive, "token-file"),
        ((429, "slow down"), Inconclusive, "busy"),
        ((500, "the database is gone"), Broken, "a valid request is accepted"),
    ],
)
def test_only_kfps_own_failure_fails_the_scenario(server, refusal, outcome, said):
    server.refusal = refusal
    with pytest.raises(outcome, match=said):
        PipelinesApi(server.url, "right", "team", "ab-123456")


def test_private_ca_is_trusted_once_it_is_given(tmp_path):
    ca = bare_certificate("ca")
    right, wrong = ca.certificate_pem, bare_certificate("ca").certificate_pem
    with serving(HTTPServer(("127.0.0.1", 0), StandIn), server_tls(ca, tmp_path)) as server:
        server.posted, server.refusal = [], None
        for host, given in [("127.0.0.1", []), ("127.0.0.1", [wrong]), ("localhost", [right])]:
            with pytest.raises(Inconclusive, match=r"--use kfp\.ca-file"):
                PipelinesApi(f"https://{host}:{server.server_port}", "right", "team", "ab-123456", *given)
        PipelinesApi(f"https://127.0.0.1:{server.server_port}", "right", "team", "ab-123456", right)
    assert len(server.posted) == 1
