"""A stand-in API server for one kind, which answers each watch request from a script."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

DROP = object()


def event(type_, version):
    metadata = {"name": "p", "uid": "u", "resourceVersion": str(version)}
    return json.dumps({"type": type_, "object": {"kind": "Pod", "metadata": metadata}}).encode() + b"\n"


class StandInApi(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        #: What a list answers, the answers to coming watches, and the version that each watch asked for.
        self.version, self.script, self.asked = 0, queue.Queue(), queue.Queue()
        #: The Retry-After of each watch that is to be answered 429 first.
        self.busy = []
        self.closing = threading.Event()
        self.kubeconfig = folder / "kubeconfig"
        cluster = {"name": "c", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}
        context = {"name": "c", "context": {"cluster": "c"}}
        self.kubeconfig.write_text(json.dumps({"clusters": [cluster], "contexts": [context], "current-context": "c"}))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if "watch" in query and self.server.busy:
            self.server.asked.put(int(query["resourceVersion"][0]))
            self.send_response(429)
            self.send_header("Retry-After", self.server.busy.pop(0))
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        if url.path == "/api/v1":
            chunks = [json.dumps({"resources": [{"name": "pods", "kind": "Pod", "namespaced": True}]}).encode()]
        elif "watch" not in query:
            chunks = [json.dumps({"items": [], "metadata": {"resourceVersion": self.server.version}}).encode()]
        else:
            self.server.asked.put(int(query["resourceVersion"][0]))
            if self.server.script.empty():
                self.server.closing.wait()
                return
            chunks = self.server.script.get()
        for chunk in [*chunks, b""]:
            if chunk is DROP:
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_):
        pass
