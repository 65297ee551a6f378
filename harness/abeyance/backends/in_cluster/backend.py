"""A backend whose operators run in its clusters."""

import copy
import shutil
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from cachetools.func import ttl_cache

from abeyance.artifacts.cache import fingerprint
from abeyance.artifacts.images.reference import parse_reference
from abeyance.backends.base import Backend, Need, NodeClaim, Package
from abeyance.backends.in_cluster.operator import FRESH_FOR, DeployedOperator, Placement
from abeyance.backends.in_cluster.pods import fit_pod, pod_specs, pull_secret
from abeyance.errors import AbeyanceError
from abeyance.files import write_private
from abeyance.history import ComponentInfo, Obj, dig, is_true
from abeyance.kube import ApiError, Ref
from abeyance.kube.deployments import container_of, deployments_of, pod_of
from abeyance.settings import Settings
from abeyance.waiting import poll

_POD_LOG_LINES = 2000


class InClusterBackend(Backend):
    offers = frozenset({Need.CONTAINERS, Need.OPERATOR_CONTROL})

    @classmethod
    def check(cls, settings: Settings) -> None:
        if settings.pod_image:
            parse_reference(settings.pod_image)
        if settings.pull_secret:
            pull_secret(settings.pull_secret)

    def problem(self) -> str | None:
        return self._health()

    def fit(self, cluster: str, obj: Obj, nodes: NodeClaim) -> None:
        image, secret = self.settings.pod_image, bool(self.settings.pull_secret)
        for spec in pod_specs(obj):
            fit_pod(spec, image=image, pull_secret=secret, assigns_users=self._assigns_users(cluster))

    def prepare_namespace(self, cluster: str, namespace: str) -> None:
        super().prepare_namespace(cluster, namespace)
        if self.settings.pull_secret:
            self.kube(cluster).create(pull_secret(self.settings.pull_secret, namespace))

    @abstractmethod
    def operator(self, cluster: str, component: str) -> DeployedOperator: ...

    def programs(self, cluster: str, component: str) -> list[str]:
        names = (each.name for each in DeployedOperator.folders_under(self.folder / cluster))
        return [component, *(name for name in names if name.startswith(f"{component}."))]

    def forget(self, cluster: str, component: str) -> None:
        if self.folder / cluster / component in DeployedOperator.folders_under(self.folder / cluster):
            self.stop(cluster, component)
            for name in self.programs(cluster, component):
                shutil.rmtree(self.folder / cluster / name)

    def pod_logs(self, cluster: str, namespace: str, prefix: str = "") -> dict[str, str]:
        kube, logs = self.kube(cluster), {}
        with suppress(AbeyanceError):
            pods = kube.list(Ref("v1", "Pod", namespace=namespace))[0]
            for pod in (each for each in pods if each["metadata"]["name"].startswith(prefix)):
                log = partial(kube.text, kube.path(Ref.of(pod)) + "/log", tailLines=_POD_LOG_LINES)
                for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]):
                    with suppress(ApiError):  # It has not started.
                        logs[f"{pod['metadata']['name']}/{each['name']}"] = log(container=each["name"])
        return {name: text for name, text in logs.items() if text}

    def save_logs(self, target: Path) -> None:
        for cluster in self.clusters:
            for folder in DeployedOperator.folders_under(self.folder / cluster):
                write_private(target / cluster / f"{folder.name}.log", self.operator(cluster, folder.name).log())

    def _assigns_users(self, cluster: str) -> bool:
        """Whether admission gives each pod a user, and refuses one that names its own."""
        return False

    def _trouble(self, cluster: str) -> str | None:
        """Raises ApiError or Unreachable."""
        self.kube(cluster).request("GET", "/version")
        return None

    @cached_property
    def _health(self) -> Callable[[], str | None]:
        def ask(cluster: str) -> str | None:
            try:
                return self._trouble(cluster)
            except AbeyanceError as error:
                return f"cluster {cluster} has failed: {error}"

        return ttl_cache(ttl=FRESH_FOR)(lambda: next(filter(None, map(ask, self.clusters)), None))

    @abstractmethod
    def _adapt(self, cluster: str, package: Package, objects: list[Obj]) -> list[str]:
        """Edit the package's manifests for this cluster, and say how."""

    def _new_kinds(self, cluster: str) -> None:
        """Called between the arrival of new CRDs and the start of their operators."""

    def _deploy(self, cluster: str, packages: Sequence[Package]) -> dict[str, ComponentInfo]:
        """Install or replace each in turn: until an operator answers, its webhooks may refuse the next one's pod."""
        definitions, rest, infos = [], {}, {}
        for package in packages:
            objects = copy.deepcopy(package.objects)
            changes = self._give_pull_secret(objects) + self._adapt(cluster, package, objects)
            definitions += [each for each in objects if each["kind"] == "CustomResourceDefinition"]
            rest[package.name] = objects
            infos[package.name] = replace(package.info, changes=package.info.changes + changes)
        if self._apply_changed(cluster, definitions):
            self._new_kinds(cluster)
        for package in sorted(packages, key=lambda each: each.last):
            self._launch(cluster, package, rest[package.name])
        return infos

    def _launch(self, cluster: str, package: Package, objects: list[Obj]) -> None:
        kube, folder = self.kube(cluster), self.folder / cluster / package.name
        deployment, *companions = deployments_of(objects)
        if folder in DeployedOperator.folders_under(folder.parent):
            # The companions too: a store may come back empty, and only a new client would set it up.
            self.stop(cluster, package.name)
        stores = [each for name in package.stores for each in companions if each["metadata"]["name"] == name]
        if stores:
            self._apply_changed(cluster, [each for each in objects if each["kind"] != "Deployment" or each in stores])
            self._await_companions(cluster, package, stores)
        self._apply_changed(cluster, objects)
        Placement.of(deployment, package.container).write(folder)
        operator = self.operator(cluster, package.name)
        operator.start()

        def answers() -> bool:
            waiting = [pod for pod in operator.pods() if not is_true(pod, "Ready")]
            # An operator that makes its own certificate waits for the kubelet to mount it, which takes up to a minute
            # unless the pod changes.
            for pod in waiting:
                kube.patch(Ref.of(pod), {"metadata": {"annotations": {"abeyance.dev/nudge": str(int(time.time()))}}})
            return not waiting and package.ready(kube)

        poll(f"{package.name} on cluster {cluster} to answer", answers, problem=operator.problem)
        self._await_companions(cluster, package, [each for each in companions if each not in stores])

    def _await_companions(self, cluster: str, package: Package, deployments: list[Obj]) -> None:
        def rolled_out(deployment: Obj) -> bool:
            now = self.kube(cluster).get(Ref.of(deployment))
            counts = {dig(now, "status", key) for key in ("replicas", "updatedReplicas", "readyReplicas")}
            seen = dig(now, "status", "observedGeneration") == now["metadata"]["generation"]
            return bool(seen and counts == {now["spec"]["replicas"]})

        for each in deployments:
            name = f"{package.name}.{each['metadata']['name']}"
            Placement.of(each, container_of(each)["name"]).write(self.folder / cluster / name)
            operator = self.operator(cluster, name)
            operator.start()
            poll(f"{name} on cluster {cluster} to be ready", partial(rolled_out, each), problem=operator.problem)

    def _give_pull_secret(self, objects: list[Obj]) -> list[str]:
        if not self.settings.pull_secret:
            return []
        objects.append(pull_secret(self.settings.pull_secret, deployments_of(objects)[0]["metadata"]["namespace"]))
        for deployment in deployments_of(objects):
            fit_pod(pod_of(deployment), image=None, pull_secret=True, assigns_users=True)
        return ["its pod has the pull secret"]


def identified(package: Package, by: object) -> Package:
    """The package, with a digest that changes with `by` too."""
    return replace(package, info=replace(package.info, digest=fingerprint([package.info.digest, repr(by)])))
