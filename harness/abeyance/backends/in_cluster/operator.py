"""An operator that runs as a Deployment, controlled through the API server."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

from cachetools.func import ttl_cache

from abeyance.artifacts.commands import tail
from abeyance.backends.base import RunningOperator
from abeyance.errors import Exited, NotRun, SetupError
from abeyance.files import write_private
from abeyance.history import Obj, condition, dig
from abeyance.kube import ApiError, Kube, Ref, Unreachable
from abeyance.network.relay import Relay, bound
from abeyance.waiting import poll

#: In seconds, for answers that a scenario wants at every event, and that cost a request each.
FRESH_FOR = 0.5
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_START_FAILURES = ("CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError", "RunContainerError")


@dataclass(frozen=True)
class Placement:
    """Where an operator is."""

    namespace: str
    deployment: str
    container: str
    selector: str
    replicas: int

    @classmethod
    def of(cls, deployment: Obj, container: str) -> "Placement":
        metadata, spec = deployment["metadata"], deployment["spec"]
        selector = ",".join(f"{key}={value}" for key, value in spec["selector"].get("matchLabels", {}).items())
        return cls(metadata["namespace"], metadata["name"], container, selector, spec.get("replicas", 1))

    @classmethod
    def read(cls, folder: Path) -> "Placement":
        return cls(**json.loads((folder / "placement.json").read_text()))

    def write(self, folder: Path) -> None:
        write_private(folder / "placement.json", asdict(self))


class DeployedOperator(RunningOperator):
    def __init__(self, kube: Kube, folder: Path) -> None:
        self.kube, self.folder, self.place = kube, folder, Placement.read(folder)
        #: Exists while we keep it down.
        self.stopped = folder / "stopped"
        self._recently_running = ttl_cache(ttl=FRESH_FOR)(self._containers)

    @classmethod
    def folders_under(cls, folder: Path) -> list[Path]:
        return sorted(file.parent for file in folder.glob("*/placement.json"))

    def refusal(self, fault: str) -> str | None:
        return "a pod cannot be paused through the API server" if fault == "pause" else None

    def incarnation(self) -> str | None:
        return ",".join(sorted(self._recently_running())) or None

    def frozen(self) -> bool:
        return False

    def pause(self) -> None:
        raise SetupError(str(self.refusal("pause")))

    def resume(self) -> None:
        """It is never paused."""

    def kill(self) -> None:
        pods = self.pods()
        with (self.folder / "earlier.log").open("a") as file:  # A pod's log goes with it.
            file.writelines(line + "\n" for pod in pods for line in self._lines(pod))
        self.stopped.touch()
        self._scale(0)
        self._end(pods)
        self._running()
        self._release_leases([pod["metadata"]["name"] for pod in pods])

    def start(self) -> None:
        self._scale(self.place.replicas)
        self.stopped.unlink(missing_ok=True)

        def running() -> bool:
            if len(self._running()) < self.place.replicas:
                raise SetupError("; ".join(map(_delay, self.pods())) or "it has no pod")
            return True

        poll(f"the pods of {self.place.deployment} to run", running, problem=self.problem)

    def follow_log(self) -> Callable[[], str]:
        # By the log's own timestamps: the cluster's clock need not agree with ours.
        since = max((line.partition(" ")[0] for pod in self.pods() for line in self._lines(pod, last=1)), default="")
        return lambda: self.log(since)

    @contextmanager
    def reach(self, port: int) -> Iterator[int]:
        if len(pods := self.pods()) != 1:
            raise NotRun(f"{self.place.deployment} has {len(pods)} pods, and each would answer for itself")
        path, listener = self.kube.path(Ref.of(pods[0])), bound()
        with closing(Relay(listener, lambda: self.kube.transport.forward(path, port))):
            yield listener.getsockname()[1]

    def log(self, since: str = "") -> str:
        earlier = self.folder / "earlier.log"
        lines = earlier.read_text().split("\n") if earlier.exists() else []
        with suppress(ApiError, Unreachable):
            lines += [line for pod in self.pods() for line in self._lines(pod, since=since)]
        stamped = (line.partition(" ") for line in lines)
        return "".join(f"{text}\n" for stamp, _, text in stamped if stamp > since)

    def pods(self) -> list[Obj]:
        """Its pods, but for those that are on their way out."""
        prefix = f"{self.place.deployment}-"
        return [
            pod
            for pod in self.kube.list(Ref("v1", "Pod", "", self.place.namespace), selector=self.place.selector)[0]
            if dig(pod, "metadata", "ownerReferences", 0, "name", default="").startswith(prefix)
            and not pod["metadata"].get("deletionTimestamp")
        ]

    def problem(self) -> str | SetupError | None:
        """Why it will not start, once that is plain."""
        for pod in self.pods():
            statuses = (dig(pod, "status", key, default=()) for key in ("initContainerStatuses", "containerStatuses"))
            for status in chain(*statuses):
                reason, message = (dig(status, "state", "waiting", key, default="") for key in ("reason", "message"))
                if reason in _PULL_FAILURES:
                    remedy = "check its name, or give --pull-secret; on kind, --mirror or --preload"
                    return f"the cluster cannot pull {status['image']}; {remedy}\n  {message}"
                if reason in _START_FAILURES:
                    lines = [line.partition(" ")[2] for line in self._lines(pod)]
                    text = f"{self.place.deployment} does not start ({reason}):{tail(lines or [message])}"
                    own = status["name"] == self.place.container and _exited(status)
                    return Exited(text, self.folder.name, "\n".join(lines)) if own else text
        return None

    def _end(self, pods: list[Obj]) -> None:
        """The API server's nearest to SIGKILL is a grace of one second."""
        for pod in pods:
            with suppress(ApiError):
                self.kube.request("DELETE", self.kube.path(Ref.of(pod)), query={"gracePeriodSeconds": 1})
        uids, everywhere = {pod["metadata"]["uid"] for pod in pods}, Ref("v1", "Pod", "", self.place.namespace)

        def gone() -> bool:
            return not uids & {pod["metadata"]["uid"] for pod in self.kube.list(everywhere)[0]}

        poll(f"the pods of {self.place.deployment} to end", gone)

    def _running(self) -> dict[str, str]:
        self._recently_running.cache_clear()
        return self._containers()

    def _containers(self) -> dict[str, str]:
        """The node of each running container, by its id."""
        return {
            status["containerID"].rpartition("/")[2]: pod["spec"]["nodeName"]
            for pod in self.pods()
            for status in dig(pod, "status", "containerStatuses", default=())
            if status["name"] == self.place.container and "running" in status["state"]
        }

    def _scale(self, replicas: int) -> None:
        path = self.kube.path(Ref("apps/v1", "Deployment", self.place.deployment, self.place.namespace)) + "/scale"
        body = {"spec": {"replicas": replicas}}
        self.kube.request("PATCH", path, body=body, content_type="application/merge-patch+json")

    def _release_leases(self, holders: list[str]) -> None:
        """So that the successor need not wait out a dead leader's term."""
        for lease in self.kube.list(Ref("coordination.k8s.io/v1", "Lease", "", self.place.namespace))[0]:
            if dig(lease, "spec", "holderIdentity", default="").partition("_")[0] in holders:
                self.kube.patch(Ref.of(lease), {"spec": {"holderIdentity": ""}})

    def _lines(self, pod: Obj, *, since: str = "", last: int = 0) -> list[str]:
        """Each begins with a timestamp of fixed width."""
        query: dict[str, object] = {"container": self.place.container, "timestamps": "true"}
        query |= ({"sinceTime": since} if since else {}) | ({"tailLines": last} if last else {})
        # The kubelet restarts a container before the pod's status says so.
        statuses = dig(pod, "status", "containerStatuses", default=())
        restarted = any(each["restartCount"] or "terminated" in each["state"] for each in statuses)
        lines: list[str] = []
        for previous in ("true", "false") if restarted else ("false",):
            with suppress(ApiError):  # It has not started, or has gone.
                lines += self.kube.text(self.kube.path(Ref.of(pod)) + "/log", **query, previous=previous).split("\n")
            if since and any(line.partition(" ")[0] > since for line in lines):
                break  # After a crash, the successor's first words would bury the last ones.
        return list(dict.fromkeys(filter(None, lines)))


def _exited(status: Obj) -> bool:
    """Whether a container's program ran and ended by itself: not killed, as for its memory, and not failing to run."""
    last = dig(status, "lastState", "terminated", default={})
    return last.get("reason") in ("Error", "Completed") and last["exitCode"] not in (126, 127, 137, 143)


def _delay(pod: Obj) -> str:
    """What a pod that has yet to run is waiting for."""
    unmet = (dig(condition(pod, each), "message") for each in ("PodScheduled", "Initialized", "ContainersReady"))
    return f"{pod['metadata']['name']}: {next(filter(None, unmet), dig(pod, 'status', 'phase'))}"
