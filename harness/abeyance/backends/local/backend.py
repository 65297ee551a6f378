"""The local backend."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from abeyance.artifacts.pins import pins
from abeyance.backends import ports
from abeyance.backends.base import Backend, Diagnosis, Need, NodeClaim, Package, Shortfalls
from abeyance.backends.host_pod import HostPod
from abeyance.backends.local import machine
from abeyance.backends.local.control_plane import GO_ENV, ControlPlane, Programs
from abeyance.backends.local.mirror import mirrors
from abeyance.backends.local.nodes import fresh_nodes, standing_nodes
from abeyance.backends.local.process import Process
from abeyance.backends.local.stages import stages_for
from abeyance.backends.topology import Node
from abeyance.errors import SetupError
from abeyance.files import write_private
from abeyance.history import ComponentInfo
from abeyance.kube import Kube, Ref
from abeyance.settings import Settings
from abeyance.waiting import poll, side_by_side


class LocalBackend(Backend):
    offers = frozenset({Need.OPERATOR_CONTROL})
    quiet = cheap = True

    @classmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        return machine.diagnose(_kubernetes_version(settings), settings)

    @classmethod
    def destroy(cls, folder: Path) -> None:
        side_by_side(Process.kill, Process.all_under(folder))
        ports.forget_released()

    def recipe(self) -> list[object]:
        return [*super().recipe(), self.settings.published and [self.settings.file_mirror]]

    def prepare(self, packages: Sequence[Package], without: Sequence[str]) -> list[Package]:
        """A first build takes minutes, in which a started cluster would only idle."""
        for package in packages:
            package.binary()
        return [each.having(each.unpack().digests) if each.unpack else each for each in packages]

    def create(self) -> None:
        programs, stages = self._programs, stages_for(self.topology.pods)
        side_by_side(lambda cluster: self._plane(cluster).start(programs, stages), self.clusters)

    def problem(self) -> str | None:
        return next(filter(None, (self._plane(cluster).problem() for cluster in self.clusters)), None)

    def kubeconfig(self, cluster: str) -> Path:
        return self._plane(cluster).kubeconfig("user")

    def install(self, cluster: str, packages: Sequence[Package]) -> dict[str, ComponentInfo]:
        plane, kube = self._plane(cluster), self.kube(cluster)
        pods = {
            each.name: HostPod(plane.folder / each.name, each.objects, each.container, self.artifacts, each.mirrored)
            for each in packages
        }
        for package in packages:
            package.on_host(pods[package.name])
        self.withdraw(cluster, [Ref.of(obj) for pod in pods.values() for obj in pod.left_out])
        applied = self._apply_changed(cluster, [obj for pod in pods.values() for obj in pod.objects])
        processes = {name: Process(pod.folder) for name, pod in pods.items()}
        for package in packages:
            pod = pods[package.name]
            if pod.elected:  # It would wait for its predecessor's lease to run out.
                processes[package.name].kill()
                for lease in kube.list(Ref("coordination.k8s.io/v1", "Lease", namespace=pod.namespace))[0]:
                    kube.delete(Ref.of(lease))
            token = kube.token(pod.namespace, pod.service_account)
            env = GO_ENV | pod.env | {"KUBECONFIG": str(write_private(pod.kubeconfig, plane.credentials(token)))}
            processes[package.name].launch([*pod.launcher, package.binary(), *pod.args], env)
        new_kinds = any(each["kind"] == "CustomResourceDefinition" for each in applied)
        if new_kinds or not Process(plane.folder / "kube-controller-manager").incarnation():
            plane.start_controller_manager(self._programs)

        def problem() -> str | SetupError | None:
            return plane.problem() or next(filter(None, map(Process.start_failure, processes.values())), None)

        for package in packages:
            for ready in pods[package.name].probes or [package.ready]:
                poll(f"{package.name} on cluster {cluster} to answer", partial(ready, kube), problem=problem)
        default_account = Ref("v1", "ServiceAccount", "default", "default")
        poll(f"the controller manager of cluster {cluster}", partial(kube.get, default_account), problem=problem)
        for failure in filter(None, map(Process.start_failure, processes.values())):
            raise failure  # It answered, or its predecessor's traces did, and it has exited since.
        return {each.name: replace(each.info, changes=each.info.changes + pods[each.name].changes) for each in packages}

    def operator(self, cluster: str, component: str) -> Process:
        return Process(self.folder / cluster / component)

    def claim_nodes(self, cluster: str, tag: str, groups: Sequence[Node]) -> AbstractContextManager[NodeClaim]:
        return fresh_nodes(self.kube(cluster), tag, groups)

    def add_nodes(self) -> None:
        for plan in self.topology.clusters:
            standing_nodes(self.kube(plan.name), plan)

    def mirror(self, packages: Sequence[Package]) -> AbstractContextManager[Shortfalls]:
        places = [(cluster, each) for cluster in self.clusters for each in packages]
        return mirrors([(self.kube(cluster), each, self.operator(cluster, each.name)) for cluster, each in places])

    def audit_log(self, cluster: str) -> Path:
        return self._plane(cluster).audit_log

    def save_logs(self, target: Path) -> None:
        for process in Process.all_under(self.folder):
            if process.log.exists():
                cluster = target / process.folder.parent.name
                cluster.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(process.log, cluster / f"{process.folder.name}.log")

    def _connect(self, cluster: str) -> Kube:
        return self._plane(cluster).connect()

    def _plane(self, cluster: str) -> ControlPlane:
        return ControlPlane(self.folder / cluster)

    @cached_property
    def _programs(self) -> Programs:
        kubernetes = self.artifacts.conda("kubernetes-server", _kubernetes_version(self.settings))
        return Programs(kubernetes, self.artifacts.tool("etcd"), self.artifacts.tool("kwok"))


def _kubernetes_version(settings: Settings) -> str:
    return settings.use.get("kubernetes", pins().conda["kubernetes-server"]).removeprefix("v")
