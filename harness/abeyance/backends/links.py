"""Links: a way from the pods of one cluster to the API server of another, which one scenario owns and may cut."""

from abc import ABC, abstractmethod
from urllib.parse import urlsplit

from abeyance.backends.base import POD_IMAGE, Backend, NodeClaim
from abeyance.errors import NotRun
from abeyance.history import is_true
from abeyance.kube import Ref
from abeyance.network.relay import LOOPBACK, Relay, bound
from abeyance.recorder import MARKER_NAME, inert_template
from abeyance.waiting import poll

#: For busybox. The listener leads a process group, which holds a child for each connection.
_RELAY = """host=$1 port=$2
heal() { setsid nc -ll -p 6443 -e nc "$host" "$port" & group=$!; until netstat -ltn | grep -q :6443; do :; done; }
trap 'kill -9 -$group; wait $group; echo switched' USR1
trap 'heal; echo switched' USR2
trap exit TERM
heal; echo switched
while :; do sleep 3600 & wait $!; done
"""


class Link(ABC):
    #: The address to put in a kubeconfig. The server's certificate does not name it.
    server: str

    def __init__(self, backend: Backend, source: str, target: tuple[str, int]) -> None:
        self._backend, self._source, self._target = backend, source, target
        self._open()

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def cut(self) -> None:
        """Drop its connections and refuse new ones."""

    @abstractmethod
    def heal(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def open_link(backend: Backend, source: str, target: str) -> Link:
    """A working link from cluster `source` to cluster `target`. Raises NotRun on clusters that are not ours."""
    kind = {"local": _LoopbackLink, "kind": _PodLink}.get(backend.settings.backend)
    if not kind:
        raise NotRun(f"the {backend.settings.backend} backend cannot cut a link between clusters")
    address = urlsplit(backend.endpoint(target).server)
    return kind(backend, source, (address.hostname or "", address.port or 443))


class _LoopbackLink(Link):
    """A relay in this process, for operators that run on this machine."""

    def _open(self) -> None:
        self._reservation = bound()
        self._port: int = self._reservation.getsockname()[1]
        self.server = f"https://{LOOPBACK}:{self._port}"
        self.heal()

    def cut(self) -> None:
        self._relay.close()

    def heal(self) -> None:
        self._relay = Relay(bound(self._port), self._target)

    def close(self) -> None:
        self.cut()
        self._reservation.close()


class _PodLink(Link):
    """A relay in a pod of the source cluster, outside every history. Signals switch it, so its address stays."""

    def _open(self) -> None:
        pod = inert_template()
        del pod["spec"]["schedulingGates"]
        command = ["sh", "-c", _RELAY, "relay", *map(str, self._target)]
        pod["spec"]["containers"][0] |= {"name": "relay", "image": POD_IMAGE, "command": command}
        pod["spec"] |= {"tolerations": [{"operator": "Exists"}], "terminationGracePeriodSeconds": 1}
        metadata = {"generateName": "link-", "namespace": MARKER_NAME}
        self._kube, self._switches = self._backend.kube(self._source), 1
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, **pod}
        self._backend.fit(self._source, pod, NodeClaim({}, {}))
        self._ref = Ref.of(self._kube.create(pod))
        poll("a link's pod to run", lambda: is_true(self._kube.get(self._ref), "Ready"))
        self._pod = self._kube.get(self._ref)
        self.server = f"https://{self._pod['status']['podIP']}:6443"
        self._await_switch()

    def cut(self) -> None:
        self._signal("SIGUSR1")

    def heal(self) -> None:
        self._signal("SIGUSR2")

    def close(self) -> None:
        self._kube.delete(self._ref)

    def _signal(self, name: str) -> None:
        container = self._pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
        command = "ctr", "--namespace=k8s.io", "tasks", "kill", f"--signal={name}", container
        self._backend.run_on_node(self._source, self._pod["spec"]["nodeName"], *command)
        self._switches += 1
        self._await_switch()

    def _await_switch(self) -> None:
        log = f"{self._kube.path(self._ref)}/log"
        poll("a link's pod to switch", lambda: self._kube.text(log).count("switched") >= self._switches)
