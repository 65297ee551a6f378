"""Stand-ins for a server with a private CA, and for the proxies in front of one."""

import datetime
import ipaddress
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from abeyance.backends.pki import Pair


def bare_certificate(name, ca=None):
    """With no key identifiers. Without `ca` it is a CA; with one, it is for 127.0.0.1 and `name`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer, day = ca.certificate.subject if ca else subject, datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.BasicConstraints(ca=not ca, path_length=None), critical=True)
    if ca:
        names = [x509.DNSName(name), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    return Pair(builder.sign(ca.key if ca else key, hashes.SHA256()), key)


def server_tls(ca, folder):
    pair, context = bare_certificate("api.test", ca), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (folder / "server.pem").write_text(pair.certificate_pem + pair.key_pem)
    context.load_cert_chain(folder / "server.pem")
    return context


@contextmanager
def serving(server, tls=None):
    server.daemon_threads = True
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Proxy(StreamRequestHandler):
    """HTTP CONNECT and SOCKS5. Notes each tunnel's host and login, and leads it to that port on loopback."""

    def handle(self):
        host, port, login = self.socks() if self.rfile.peek(1)[:1] == b"\5" else self.http()
        self.server.tunnels.append((host, login))
        with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def http(self):
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        headers = dict(line.decode().strip().split(": ", 1) for line in iter(self.rfile.readline, b"\r\n"))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return host, int(port), {name.lower(): value for name, value in headers.items()}.get("proxy-authorization")

    def socks(self):
        def field():
            return self.rfile.read(self.rfile.read(1)[0])

        self.rfile.read(1)
        login = None
        if 2 in field():
            self.wfile.write(b"\5\2")
            self.rfile.read(1)
            login = f"{field().decode()}:{field().decode()}"
            self.wfile.write(b"\1\0")
        else:
            self.wfile.write(b"\5\0")
        host = field().decode() if self.rfile.read(4)[3] == 3 else socket.inet_ntoa(self.rfile.read(4))
        port = int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return host, port, login
