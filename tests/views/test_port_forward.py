"""Reaching a pod's port, against a stand-in for the API server's port forwarding."""

import threading
from contextlib import closing

from websockets.sync.server import serve

from abeyance.files import write_private
from abeyance.kube import Kube
from abeyance.kube.kubeconfig import kubeconfig
from abeyance.network.relay import Relay, bound
from abeyance.network.web import fetch

POD, PORT = "/api/v1/namespaces/ns/pods/pod", 8443


def stand_in_api_server(connection):
    """Opens the data and the error channel, and answers one request with how it was itself asked."""
    for channel in (b"\0", b"\1"):
        connection.send(channel + PORT.to_bytes(2, "little"))
    asked = connection.recv().split()[1].decode()
    body = f"{connection.request.path} {connection.request.headers['Authorization']} {asked}"
    connection.send(f"\0HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    for _ in connection:
        pass


def test_each_connection_gets_a_tunnel_with_our_credentials(tmp_path):
    with serve(stand_in_api_server, "127.0.0.1", 0, subprotocols=["v4.channel.k8s.io"]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = kubeconfig("main", f"http://127.0.0.1:{server.socket.getsockname()[1]}", "", "word")
        kube, listener = Kube(write_private(tmp_path / "kubeconfig", config)), bound()
        with closing(Relay(listener, lambda: kube.transport.forward(POD, PORT))):
            for path in ("/one", "/two"):
                reply = fetch(f"http://127.0.0.1:{listener.getsockname()[1]}{path}")
                assert reply.text == f"{POD}/portforward?ports={PORT} Bearer word {path}"
