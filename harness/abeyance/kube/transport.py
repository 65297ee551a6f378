"""HTTP to one API server.

The `kubernetes` client reads the kubeconfig, refreshes credentials and owns the connections. Its generated API and its
watch are left out: their signatures differ between its versions, building models costs most of a watcher's CPU, and
its watch hides lost events.
"""

import json
import socket
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import urllib3

from abeyance import timeouts
from abeyance.errors import AbeyanceError, Inconclusive, InputError
from abeyance.history import Obj
from abeyance.history.objects import parse_json


class ApiError(AbeyanceError):
    """The server answered with a failure. `code` and `message` are its own."""

    def __init__(self, code: int, message: str, request: str = "") -> None:
        super().__init__(f"{request}: {code} {message}" if request else f"{code} {message}")
        self.code, self.message, self.request = code, message, request

    @property
    def refusal(self) -> bool:
        """Whether validation or admission turned the object down, as opposed to the server or our access failing."""
        return self.code in (400, 403, 422) and 'is forbidden: User "' not in self.message


class Unreachable(Inconclusive):
    """The server did not answer."""


class Transport:
    def __init__(self, kubeconfig: Path, context: str | None) -> None:
        from kubernetes import client, config  # Deferred: it takes a third of a second.
        from kubernetes.client.rest import RESTClientObject

        self._configuration = configuration = client.Configuration()
        try:
            config.load_kube_config(str(kubeconfig), context, configuration, persist_config=False)
        except config.ConfigException as error:
            raise InputError(f"{kubeconfig}: {error}") from None
        self.server: str = configuration.host.rstrip("/")
        if urlsplit(self.server).hostname in ("127.0.0.1", "::1", "localhost"):
            configuration.proxy = None
        configuration.connection_pool_maxsize = 64  # A watch keeps its connection.
        self._pool: urllib3.PoolManager = RESTClientObject(configuration).pool_manager

    def open(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: object = None,
        content_type: str = "application/json",
        timeout: float = timeouts.REQUEST,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        """Send one request. Raises ApiError or Unreachable, and never repeats a write."""
        headers = {"Accept": "application/json, */*", "Content-Type": content_type, "User-Agent": "abeyance"}
        headers |= {
            each["key"]: each["value"] for each in self._configuration.auth_settings().values() if each["value"]
        }
        try:
            response = self._pool.request(
                method,
                f"{self.server}{path}?{urlencode(query or {})}",
                body=None if body is None else json.dumps(body),
                headers=headers,
                timeout=timeout,
                retries=False,
                preload_content=not stream,
            )
            if response.status < 300:
                return response
            message = response.data.decode(errors="replace")
        except urllib3.exceptions.HTTPError as error:
            raise Unreachable(f"no answer from the API server at {self.server}: {error}") from None
        with suppress(ValueError, KeyError, TypeError):
            message = json.loads(message)["message"]
        raise ApiError(response.status, message, f"{method} {path}")

    def forward(self, pod_path: str, port: int) -> socket.socket:
        """A connection to a pod's port, as `kubectl port-forward` makes. Raises OSError."""
        from kubernetes.client import ApiException
        from kubernetes.stream.ws_client import portforward_call

        headers = {each["key"].lower(): each["value"] for each in self._configuration.auth_settings().values()}
        headers["sec-websocket-protocol"] = "v4.channel.k8s.io"
        url, query = f"{self.server}{pod_path}/portforward", [("ports", str(port))]
        try:
            tunnel = portforward_call(self._configuration, "GET", url, query_params=query, headers=headers)
        except ApiException as error:
            raise OSError(error.reason) from None
        connection: socket.socket = tunnel.socket(port)
        return connection

    def close(self) -> None:
        self._pool.clear()


class Watch:
    """The events of one watch request. Iterating raises ApiError for an error event or a line that is not JSON."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self._response = response

    def __iter__(self) -> Iterator[tuple[str, Obj]]:
        pending = b""
        try:
            for chunk in self._response.stream(None):
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(_event, lines)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise Unreachable(f"the watch was dropped: {error}") from None
        finally:
            self._response.close()

    def interrupt(self) -> None:
        """Make the thread that is iterating stop."""
        with suppress(ValueError, RuntimeError, OSError):  # It has ended already.
            self._response.shutdown()


def _event(line: bytes) -> tuple[str, Obj]:
    try:
        event: dict[str, Any] = parse_json(line)
        type_, obj = event["type"], event["object"]
    except (ValueError, KeyError, TypeError):
        # The stream cannot be trusted from here, which is what 410 means to a watcher.
        raise ApiError(410, "the watch sent a line that is not an event") from None
    if type_ == "ERROR":
        raise ApiError(obj.get("code", 500), obj.get("message", ""))
    return type_, obj
