"""An operator on kind, whose process can be signalled on its node."""

from contextlib import suppress
from pathlib import Path

from abeyance.backends.in_cluster.operator import DeployedOperator
from abeyance.backends.kind.engine import Engine
from abeyance.errors import SetupError
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref
from abeyance.waiting import poll


class KindOperator(DeployedOperator):
    def __init__(self, kube: Kube, folder: Path, engine: Engine) -> None:
        super().__init__(kube, folder)
        self._engine, self._paused = engine, folder / "paused"
        self._doomed: dict[str, str] = {}

    def refusal(self, fault: str) -> str | None:
        return None

    def frozen(self) -> bool:
        return self._paused.exists()

    def pause(self) -> None:
        self._paused.touch()
        for container, node in self._running().items():
            signal(self._engine, node, container, "STOP")

    def resume(self) -> None:
        for container, node in self._running().items():
            signal(self._engine, node, container, "CONT")
        self._paused.unlink(missing_ok=True)

    def kill(self) -> None:
        """Stopped first, it never sees the kubelet's SIGTERM; killed once its pod is going, it is not restarted."""
        self._doomed = self._running()
        self._signal_doomed("STOP")
        super().kill()
        self._paused.unlink(missing_ok=True)

    def _end(self, pods: list[Obj]) -> None:
        poll(f"{self.place.deployment} to scale down", lambda: not self.pods())
        self._signal_doomed("KILL")
        for pod in pods:
            with suppress(ApiError):
                self.kube.request("DELETE", self.kube.path(Ref.of(pod)), query={"gracePeriodSeconds": 0})

    def _signal_doomed(self, name: str) -> None:
        for container, node in self._doomed.items():
            with suppress(SetupError):  # It has exited by itself.
                signal(self._engine, node, container, name)


def signal(engine: Engine, node: str, container: str, name: str) -> None:
    engine.on_node(node, "ctr", "--namespace=k8s.io", "tasks", "kill", "--all", f"--signal=SIG{name}", container)
