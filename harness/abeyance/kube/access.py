"""The way to an API server: through which proxy, trusting whom, and as whom.

The `kubernetes` client reads a kubeconfig and refreshes its credentials. Proxies and trust are kubectl's, since the
client's own differ from one of its versions to the next.
"""

import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from abeyance import timeouts
from abeyance.errors import InputError
from abeyance.files import read_text
from abeyance.kube.kubeconfig import cluster_of
from abeyance.network.tls import trusting

#: A watch keeps its connection.
_CONNECTIONS = 64


@dataclass(frozen=True)
class Access:
    server: str
    connections: urllib3.PoolManager
    #: Gives the headers that say who we are.
    login: Callable[[], dict[str, str]]

    @classmethod
    def by_token(cls, server: str, ca_pem: str, token: str) -> "Access":
        """To a server that we started ourselves, on loopback."""
        connections = urllib3.PoolManager(maxsize=_CONNECTIONS, ssl_context=trusting(ca_pem))
        return cls(server, connections, {"Authorization": f"Bearer {token}"}.copy)

    @classmethod
    def by_kubeconfig(cls, kubeconfig: Path) -> "Access":
        """Raises InputError."""
        from kubernetes import client, config  # Deferred: it costs as much as two bare runs of pytest.

        configuration = client.Configuration()
        try:
            config.load_kube_config(str(kubeconfig), None, configuration, persist_config=False)
        except config.ConfigException as error:
            raise InputError(f"{kubeconfig}: {error}") from None

        def login() -> dict[str, str]:
            return {each["key"]: each["value"] for each in configuration.auth_settings().values() if each["value"]}

        return cls(configuration.host.rstrip("/"), _connections(configuration, kubeconfig), login)

    def dial(self) -> socket.socket:
        """A connection of the caller's own, made as those for requests are. Raises OSError or urllib3's HTTPError."""
        pool: Any = self.connections.connection_from_url(self.server)
        connection = pool._new_conn()
        connection.timeout = timeouts.REQUEST
        if pool.proxy:
            pool._prepare_proxy(connection)
        if connection.is_closed:
            connection.connect()
        opened: socket.socket = connection.sock
        return opened


def _connections(configuration: Any, kubeconfig: Path) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": _CONNECTIONS}
    if configuration.host.startswith("https"):
        try:
            options |= {"ssl_context": _tls(configuration), "server_hostname": configuration.tls_server_name}
        except OSError as error:
            raise InputError(f"{kubeconfig}: its certificates or its key cannot be read: {error}") from None
    named = cluster_of(kubeconfig).get("proxy-url")
    if not (proxy := named or _proxy_of_environment(configuration.host)):
        return urllib3.PoolManager(**options)
    try:
        return _through(str(proxy), options)
    except ValueError:  # Its text may hold the proxy's password.
        origin = f"{kubeconfig}: proxy-url" if named else "the proxy in HTTPS_PROXY or HTTP_PROXY"
        raise InputError(f"{origin}: expected http://, https:// or socks5://, and then HOST:PORT") from None


def _tls(configuration: Any) -> ssl.SSLContext:
    context = trusting(configuration.ssl_ca_cert and read_text(Path(configuration.ssl_ca_cert)))
    if not configuration.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    return context


def _proxy_of_environment(server: str) -> str | None:
    from requests.utils import get_environ_proxies  # Unlike urllib, it reads the address ranges in NO_PROXY.

    parts = urlsplit(server)
    if parts.hostname in ("127.0.0.1", "::1", "localhost"):
        return None
    proxy: str | None = get_environ_proxies(server).get(parts.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _through(proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
    """Raises ValueError."""
    parts = urlsplit(proxy)
    address = parts.netloc.rpartition("@")[2]
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if not parts.hostname:
        raise ValueError("no host")
    if parts.scheme in ("socks5", "socks5h"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # With either scheme, kubectl has the proxy look the server's name up.
        return SOCKSProxyManager(f"socks5h://{address}", user or None, password or None, **options)
    login = urllib3.make_headers(proxy_basic_auth=f"{user}:{password}") if user else None
    return urllib3.ProxyManager(f"{parts.scheme}://{address}", proxy_headers=login, **options)
