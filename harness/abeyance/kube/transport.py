"""HTTP to one API server.

The `kubernetes` client's generated API and its watch are left out: their signatures differ between its versions,
building models costs most of a watcher's CPU, and its watch hides lost events.
"""

import json
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlencode

import urllib3

from abeyance import timeouts
from abeyance.errors import AbeyanceError, Inconclusive
from abeyance.history import Obj, dig
from abeyance.history.objects import parse_json
from abeyance.kube.access import Access

#: After a 429, in seconds.
_SHORTEST_PAUSE = 1.0


class ApiError(AbeyanceError):
    """The server answered with a failure. `code` and `message` are its own."""

    def __init__(self, code: int, message: str, request: str = "") -> None:
        super().__init__(f"{request}: {code} {message}" if request else f"{code} {message}")
        self.code, self.message, self.request = code, message, request

    @property
    def refusal(self) -> bool:
        """Whether validation or admission turned the object down, as opposed to the server or our access failing."""
        return self.code in (400, 403, 422) and 'is forbidden: User "' not in self.message


@contextmanager
def tolerating(*codes: int) -> Iterator[None]:
    """As `suppress`, for the server's answers with these codes."""
    try:
        yield
    except ApiError as error:
        if error.code not in codes:
            raise


class Unreachable(Inconclusive):
    """The server did not answer."""


class Throttled(Unreachable):
    """The server is too busy to answer, and did nothing. It asks to be left alone for `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(f"the API server is too busy: 429 {message.strip()}")
        self.retry_after = max(retry_after or 0, _SHORTEST_PAUSE)


class Transport:
    def __init__(self, access: Access) -> None:
        self._access, self.server = access, access.server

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
        patient: bool = True,
    ) -> urllib3.BaseHTTPResponse:
        """Make one request. Raises ApiError or Unreachable.

        It is sent again only after a 429, which says that nothing was done, and only if `patient`.
        """
        headers = {"Accept": "application/json, */*", "Content-Type": content_type, "User-Agent": "abeyance"}
        deadline = time.monotonic() + min(timeout, timeouts.THROTTLED)
        while True:
            try:
                response = self._access.connections.request(
                    method,
                    f"{self.server}{path}?{urlencode(query or {})}",
                    body=None if body is None else json.dumps(body),
                    headers=headers | self._access.login(),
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
            if response.status != 429:
                raise ApiError(response.status, message, f"{method} {path}")
            throttled = Throttled(message, _retry_after(response))
            if not patient or time.monotonic() + throttled.retry_after > deadline:
                raise throttled
            time.sleep(throttled.retry_after)

    def forward(self, pod_path: str, port: int) -> socket.socket:
        """A connection to a pod's port, as `kubectl port-forward` makes. Raises OSError."""
        from kubernetes.stream.ws_client import PortForward
        from websocket import WebSocket, WebSocketException

        url = f"ws{self.server.removeprefix('http')}{pod_path}/portforward?ports={port}"
        headers = self._access.login() | {"Sec-WebSocket-Protocol": "v4.channel.k8s.io"}
        websocket = WebSocket()
        try:
            websocket.connect(url, header=headers, socket=self._access.dial())
        except (WebSocketException, urllib3.exceptions.HTTPError) as error:
            raise OSError(str(error)) from None
        websocket.settimeout(None)
        connection: socket.socket = PortForward(websocket, [port]).socket(port)
        return connection

    def close(self) -> None:
        self._access.connections.clear()


class Watch:
    """The events of one watch request. Iterating raises Unreachable, or ApiError for an error or a corrupt line."""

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


def _retry_after(response: urllib3.BaseHTTPResponse) -> float | None:
    try:
        return urllib3.Retry().get_retry_after(response)
    except urllib3.exceptions.InvalidHeader:
        return None


def _event(line: bytes) -> tuple[str, Obj]:
    try:
        event: dict[str, Any] = parse_json(line)
        type_, obj = event["type"], event["object"]
    except (ValueError, KeyError, TypeError):
        # The stream cannot be trusted from here, which is what 410 means to a watcher.
        raise ApiError(410, "the watch sent a line that is not an event") from None
    if type_ == "ERROR" and obj.get("code") == 429:
        raise Throttled(obj.get("message", ""), dig(obj, "details", "retryAfterSeconds"))
    if type_ == "ERROR":
        raise ApiError(obj.get("code", 500), obj.get("message", ""))
    return type_, obj
