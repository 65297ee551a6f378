"""What kubectl reaches, we reach: a stand-in API server that has an odd CA, is behind a proxy, or is busy."""

import json
import os
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingTCPServer

import pytest
from websockets.sync.server import serve

from abeyance.backends.existing.access import require_entry
from abeyance.errors import Inconclusive, InputError, SetupError
from abeyance.files import write_private
from abeyance.kube import ApiError, Kube, Unreachable
from abeyance.kube.kubeconfig import kubeconfig

from .stand_ins import Proxy, bare_certificate, server_tls, serving

CA = bare_certificate("ca")


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        status, after = self.server.script.pop(0) if self.server.script else (200, None)
        self.send_response(status)
        if after:
            self.send_header("Retry-After", after)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def api(tmp_path):
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Api), server_tls(CA, tmp_path)) as server:
        server.script, server.asked = [], []
        yield server


@pytest.fixture
def proxy():
    with serving(ThreadingTCPServer(("127.0.0.1", 0), Proxy)) as server:
        server.tunnels, server.address = [], f"127.0.0.1:{server.server_address[1]}"
        yield server


@pytest.fixture
def connect(api, tmp_path):
    def make(cluster=(), *, ca=CA, host="127.0.0.1", port=api.server_port, user=()):
        config = kubeconfig("main", f"https://{host}:{port}", ca.certificate_pem, "word")
        config["clusters"][0]["cluster"].update(cluster)
        config["users"][0]["user"].update(user)
        return Kube(write_private(tmp_path / "kubeconfig", config))

    return make


@pytest.fixture
def strict_python(monkeypatch):
    """Every context starts as the default ones of Python 3.13 do."""
    plain = ssl.SSLContext.__new__

    def strict(*arguments, **options):
        context = plain(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl.SSLContext, "__new__", strict)


def test_ca_without_key_identifiers_is_trusted(strict_python, connect):
    assert connect().request("GET", "/api") == {}
    assert connect({"tls-server-name": "api.test"}).request("GET", "/api") == {}


def test_chain_and_name_are_verified_unless_the_kubeconfig_says_otherwise(connect):
    impostor = bare_certificate("ca")
    for kube in (connect(ca=impostor), connect(host="localhost"), connect({"tls-server-name": "other.test"})):
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            kube.request("GET", "/api")
    assert connect({"insecure-skip-tls-verify": True}, ca=impostor).request("GET", "/api") == {}


def test_client_certificate_is_presented(api, connect, tmp_path):
    api.socket.context.verify_mode = ssl.CERT_REQUIRED
    api.socket.context.load_verify_locations(cadata=CA.certificate_pem)
    pair = bare_certificate("someone", CA)
    file = str(write_private(tmp_path / "user.pem", pair.certificate_pem + pair.key_pem))
    assert connect(user={"client-certificate": file, "client-key": file}).request("GET", "/api") == {}
    with pytest.raises(Unreachable):
        connect().request("GET", "/api")


PROXIES = [("http://", None), ("http://a:b%40@", "Basic YTpiQA=="), ("socks5://", None), ("socks5://a:b%40@", "a:b@")]


@pytest.mark.parametrize(("prefix", "login"), PROXIES)
def test_proxy_url_is_used_even_for_loopback(connect, proxy, prefix, login):
    """An SSH tunnel's far end is often localhost, a name that the proxy must look up."""
    cluster = {"proxy-url": prefix + proxy.address, "tls-server-name": "api.test"}
    assert connect(cluster, host="localhost").request("GET", "/api") == {}
    assert proxy.tunnels == [("localhost", login)]


@pytest.mark.parametrize(("prefix", "login"), [*PROXIES, (None, None)])
def test_port_forward_goes_the_same_way(connect, proxy, tmp_path, prefix, login):
    def echo(connection):
        for channel in (b"\0", b"\1"):
            connection.send(channel + (80).to_bytes(2, "little"))
        for message in connection:
            connection.send(message)

    with serve(echo, "127.0.0.1", 0, subprotocols=["v4.channel.k8s.io"], ssl=server_tls(CA, tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        kube = connect({"proxy-url": prefix + proxy.address} if prefix else {}, port=server.socket.getsockname()[1])
        tunnel = kube.transport.forward("/api/v1/namespaces/a/pods/b", 80)
        tunnel.settimeout(20)
        tunnel.sendall(b"hello")
        assert tunnel.recv(5) == b"hello"
        tunnel.close()
    assert proxy.tunnels == ([("127.0.0.1", login)] if prefix else [])


def test_proxy_of_the_environment_is_for_other_hosts_than_loopback(api, connect, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    named = {"tls-server-name": "api.test"}
    connect().request("GET", "/api")
    connect(named, host="127.0.0.2").request("GET", "/api")
    monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
    with socket.socket() as deaf, pytest.raises(Unreachable):
        deaf.bind(("127.0.0.2", api.server_port))
        connect(named, host="127.0.0.2").request("GET", "/api")
    assert proxy.tunnels == [("127.0.0.2", None)]


@pytest.mark.parametrize(
    "url", ["ftp://a:hunter2@127.0.0.1:1", "a:hunter2@127.0.0.1", "socks5://a:hunter2@127.0.0.1:x"]
)
def test_bad_proxy_url_is_named_and_not_repeated(connect, url):
    with pytest.raises(InputError, match="kubeconfig: proxy-url: expected") as error:
        connect({"proxy-url": url})
    assert "hunter2" not in str(error.value)


@pytest.fixture
def pauses(monkeypatch):
    """Sleeping only moves the clock."""
    slept, clock = [], time.monotonic
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(slept))
    return slept


def test_request_waits_as_long_as_a_429_asks(api, connect, pauses):
    api.script = [(429, "3"), (429, None), (429, "soon")]
    assert connect().request("POST", "/api", body={"a": 1}) == {}
    assert (pauses, list(map(json.loads, api.asked))) == ([3, 1, 1], [{"a": 1}] * 4)


@pytest.mark.parametrize("after", ["1", "7", "3600"])
def test_server_that_stays_busy_is_inconclusive_within_the_limit(api, connect, pauses, after):
    api.script = [(429, after)] * 100
    with pytest.raises(Inconclusive, match="too busy"):
        connect().request("GET", "/api")
    assert sum(pauses) <= 20
    assert set(pauses) <= {int(after)}


def test_write_that_may_have_happened_is_not_repeated(api, connect):
    api.script = [(503, "1")]
    with pytest.raises(ApiError):
        connect().request("POST", "/api", body={})
    assert len(api.asked) == 1


@pytest.mark.parametrize(("status", "remedy"), [(429, "try again later"), (503, "try again later"), (401, "log in")])
def test_only_a_refused_login_is_blamed_on_the_login(api, connect, status, remedy):
    api.script = [(status, "3600")]
    with pytest.raises(SetupError, match=remedy):
        require_entry(connect(), "main")
