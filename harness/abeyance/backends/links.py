"""Links: a way from the pods of one cluster to the API server of another, which one scenario owns and may cut."""

from typing import Protocol
from urllib.parse import urlsplit

from abeyance.backends.base import Backend, NodeClaim
from abeyance.backends.in_cluster.pods import shell_pod
from abeyance.errors import NotRun
from abeyance.history import is_true
from abeyance.kube import Ref
from abeyance.network.relay import LOOPBACK, Relay, bound
from abeyance.recorder import MARKER_NAME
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


class Link(Protocol):
    #: The address to put in a kubeconfig. The server's certificate does not name it.
    server: str

    def cut(self) -> None:
        """Drop its connections and refuse new ones."""

    def heal(self) -> None: ...

    def close(self) -> None: ...


def open_link(backend: Backend, source: str, target: str) -> Link:
    """A working link from cluster `source` to cluster `target`. Raises NotRun on clusters that are not ours."""
    if backend.settings.backend not in ("local", "kind"):
        raise NotRun(f"the {backend.settings.backend} backend cannot cut a link between clusters")
    address = urlsplit(backend.endpoint(target).server)
    far = address.hostname or "", address.port or 443
    return _LoopbackLink(far) if backend.settings.backend == "local" else _PodLink(backend, source, far)


class _LoopbackLink:
    """A relay in this process, for operators that run on this machine."""

    def __init__(self, target: tuple[str, int]) -> None:
        self._target, self._reservation = target, bound()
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


class _PodLink:
    """A relay in a pod of the source cluster, outside every history. Signals switch it, so its address stays."""

    def __init__(self, backend: Backend, source: str, target: tuple[str, int]) -> None:
        self._backend, self._source, self._kube, self._switches = backend, source, backend.kube(source), 1
        metadata = {"generateName": "link-", "namespace": MARKER_NAME}
        pod = shell_pod("relay", metadata, _RELAY, "relay", *map(str, target))
        pod["spec"] |= {"tolerations": [{"operator": "Exists"}], "terminationGracePeriodSeconds": 1}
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
