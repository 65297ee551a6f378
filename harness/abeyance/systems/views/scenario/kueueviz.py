"""KueueViz's backend."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from abeyance import timeouts
from abeyance.files import parse_yaml
from abeyance.history import Obj
from abeyance.network.web import fetch
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.views.invariants import sockets
from abeyance.systems.views.invariants.facts import Reading, Subject
from abeyance.systems.views.scenario.accounts import bearer
from abeyance.systems.views.scenario.agreement import Unreadable, View, comes_about, subject_of
from abeyance.waiting import poll

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

_LISTS: dict[str, Callable[[Any], Reading]] = {
    "resource-flavors": sockets.resource_flavors,
    "cohorts": sockets.cohorts,
    "cluster-queues": sockets.cluster_queues,
    "local-queues": sockets.local_queues,
    "workloads": sockets.workloads,
    "workloads/dashboard": sockets.dashboard,
    "namespaces": sockets.namespaces,
}
_DETAILS: dict[str, tuple[str, Callable[[Subject, Any], Reading]]] = {
    "ResourceFlavor": ("resource-flavor", sockets.resource_flavor),
    "Cohort": ("cohort", sockets.cohort),
    "ClusterQueue": ("cluster-queue", sockets.cluster_queue),
    "LocalQueue": ("local-queue", sockets.local_queue),
    "Workload": ("workload", sockets.workload),
}
_SWITCHING_PROTOCOLS = 101
#: The backend sends an update 0.2 s after the change; this allows for a busy machine.
_HELD_BACK = 1.0


class Socket:
    """One connection, which is never made again: whatever follows its first message is a live update."""

    def __init__(self, connection: "ClientConnection") -> None:
        self._connection, self._last, self.closed = connection, "", False

    def latest(self) -> Any:
        """Its newest message. Raises Unreadable if there is none, or if the backend has hung up."""
        from websockets import ConnectionClosed

        try:
            with suppress(TimeoutError):
                while True:
                    self._last = str(self._connection.recv(timeout=0))
        except ConnectionClosed:
            self.closed = True
            raise Unreadable("the backend has closed the socket") from None
        if not self._last:
            raise Unreadable("the socket has sent nothing")
        return json.loads(self._last)

    def silent(self) -> bool:
        """Whether no message comes for longer than the backend holds one back."""
        from websockets import ConnectionClosed

        with suppress(TimeoutError, ConnectionClosed):
            self._last = str(self._connection.recv(timeout=_HELD_BACK))
            return False
        return True


class KueueVizServer:
    """The `kueueviz` fixture. A view's socket opens when the view is made, and stays open."""

    def __init__(self, cluster: Cluster, url: str, held: ExitStack) -> None:
        self.url, self._cluster, self._held = url.rstrip("/"), cluster, held
        #: Sent with each request, in the way that the frontend sends it.
        self.token = ""
        self._sockets: list[Socket] = []

    def socket(self, route: str) -> View:
        """A socket that takes no name, such as "cluster-queues"."""
        return self._view(f"/ws/{route}", _LISTS[route])

    def detail(self, subject: Handle) -> View:
        return self._view(f"/ws{page_of(subject)}", partial(_DETAILS[subject.kind][1], subject_of(subject)))

    def workloads(self, of: Handle | str) -> View:
        """The Workloads of a LocalQueue, or of the namespace of this name."""
        if isinstance(of, str):
            read = partial(sockets.namespace_workloads, Subject("Namespace", of))
            return self._view(f"/ws/workloads?namespace={of}", read)
        return self._view(f"/ws{page_of(of)}/workloads", partial(sockets.local_queue_workloads, subject_of(of)))

    @contextmanager
    def reports_event(self, workload: Handle, reason: str) -> Iterator[None]:
        """Claim that a socket opened before the block comes to list such an Event, and only this Workload's Events."""
        path = f"/ws{page_of(workload)}/events"
        socket = self._open(path)
        yield

        def problem() -> str | None:
            try:
                events = {(each["involvedObject"]["name"], each["reason"]) for each in socket.latest() or ()}
            except Unreadable as error:
                return str(error)
            right = (workload.name, reason) in events and {name for name, _ in events} == {workload.name}
            return None if right else f"it lists {sorted(events)}"

        comes_about(self._cluster, f"{path} lists its {reason} Event, and no other object's", problem)

    @contextmanager
    def hangs_up(self, subject: Handle) -> Iterator[None]:
        """Claim that the object's own socket speaks before the block, and is closed after it."""
        path = f"/ws{page_of(subject)}"
        socket = self._open(path)

        def trouble() -> str | None:
            try:
                socket.latest()
            except Unreadable as error:
                return str(error)
            return None

        comes_about(self._cluster, f"{path} sends a message", trouble)
        yield
        comes_about(
            self._cluster, f"{path} is closed", lambda: None if trouble() and socket.closed else "it is still open"
        )

    def await_silence(self) -> None:
        """Let earlier updates arrive, so that none of them carries the next change by chance."""
        for socket in self._sockets:
            poll("KueueViz's socket to fall silent", socket.silent)

    def answers(self, path: str, status: int, *, origin: str = "") -> Obj:
        """Claim that a request gets this status, which is 101 for a socket that opens. Returns its JSON, if any."""
        body: Obj = {}

        def problem() -> str | None:
            if path.startswith("/ws/"):
                got = self._handshake(path, origin)
            else:
                reply = fetch(self.url + path, bearer(self.token) | ({"Origin": origin} if origin else {}))
                got = reply.status
                with suppress(ValueError, TypeError):
                    body.update(json.loads(reply.text))
            return None if got == status else f"it got {got}"

        how = (f" from {origin}" if origin else "") + (" with a token" if self.token else "")
        comes_about(self._cluster, f"{path}{how} gets {status}", problem, within=0)
        return body

    def yaml(self, subject: Handle, status: int = 200) -> Obj | None:
        """The object as the frontend's YAML dialog gets it, with the claim that the request gets this status."""
        path = f"/api/{subject.kind.lower()}/{subject.name}?namespace={subject.namespace}&output=yaml"
        return next(iter(parse_yaml(self.answers(path, status).get("content", ""), path)), None)

    def _view(self, path: str, read: Callable[[Any], Reading]) -> View:
        socket = self._open(path)
        return View(f"KueueViz's {path}", self._cluster, lambda: read(socket.latest()))

    def _open(self, path: str) -> Socket:
        self.answers(path, _SWITCHING_PROTOCOLS)
        return self._sockets[-1]

    def _handshake(self, path: str, origin: str) -> int:
        """Returns the status. Raises OSError."""
        from websockets import InvalidHandshake, InvalidStatus, Origin, Subprotocol
        from websockets.sync.client import connect

        encoded = base64.urlsafe_b64encode(self.token.encode()).decode().rstrip("=")
        protocols = ["kueueviz.v1", *([f"kueueviz.auth.{encoded}"] if encoded else [])]
        try:
            connection = connect(
                "ws" + self.url.removeprefix("http") + path,
                origin=Origin(origin) if origin else None,
                subprotocols=list(map(Subprotocol, protocols)),
                proxy=None,
                open_timeout=timeouts.REQUEST,
                close_timeout=0,
                ping_interval=None,
                max_size=None,
                max_queue=None,
            )
            self._sockets.append(Socket(self._held.enter_context(connection)))
        except InvalidStatus as refusal:
            return refusal.response.status_code
        except InvalidHandshake as error:
            raise OSError(str(error)) from None
        return _SWITCHING_PROTOCOLS


def page_of(subject: Handle) -> str:
    """The path of an object's page, which is also that of its socket under /ws."""
    return "/" + "/".join(filter(None, [_DETAILS[subject.kind][0], subject.namespace, subject.name]))
