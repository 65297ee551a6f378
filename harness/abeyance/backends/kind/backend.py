"""The kind backend."""

import json
import os
import secrets
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from abeyance.artifacts.commands import tail
from abeyance.artifacts.images.archive import as_archive, read_image
from abeyance.artifacts.images.reference import parse_reference
from abeyance.backends.base import Diagnosis, Endpoint, NodeClaim, Package
from abeyance.backends.in_cluster.backend import InClusterBackend, identified
from abeyance.backends.in_cluster.nodes import NODES, NodePool
from abeyance.backends.in_cluster.pods import rename_images
from abeyance.backends.kind import config, machine
from abeyance.backends.kind.engine import PROVIDER, Engine
from abeyance.backends.kind.images import Images, Loadable, preloads
from abeyance.backends.kind.manifests import ANCHORED, CONTROL_PLANE, adapt
from abeyance.backends.kind.operator import KindOperator, signal
from abeyance.backends.local.process import Process
from abeyance.backends.topology import ClusterPlan, Node, Topology
from abeyance.errors import SetupError
from abeyance.files import write_private
from abeyance.history import ComponentInfo, Obj, condition, dig, is_true
from abeyance.kube import Kube, Ref
from abeyance.kube.kubeconfig import authority, cluster_of, kubeconfig
from abeyance.recorder import SCENARIO_USER
from abeyance.settings import Settings
from abeyance.waiting import poll, side_by_side

_RECORD = "kind.json"
#: What kind and the engines read of the environment.
_INHERITED = ("PATH", "HOME", "USER", "TMPDIR", "XDG_", "DBUS_", "SSH_", "DOCKER_", "CONTAINER", "KIND_", "PYTHON")
_LOOK_EVERY = 0.1


class KindBackend(InClusterBackend):
    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        preloads(settings)
        if image := settings.node_image:
            read_image(file) if (file := as_archive(image)) else parse_reference(image)

    @classmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        return [machine.engine(), machine.inotify(_node_count(Topology.load("single", settings.topology)))]

    @classmethod
    def destroy(cls, folder: Path) -> None:
        side_by_side(Process.kill, Process.all_under(folder))
        if not (folder / _RECORD).exists():
            return
        record = json.loads((folder / _RECORD).read_text())
        engine, names = Engine(record["engine"]), list(record["clusters"].values())
        try:
            side_by_side(engine.remove, [node for name in names for node in engine.nodes(name)])
        except SetupError as error:
            print(f"{error}\nremove what is left with `kind delete clusters {' '.join(names)}`", file=sys.stderr)

    def recipe(self) -> list[object]:
        settings = self.settings
        archives = [image.digest for image in preloads(settings)]
        return [*super().recipe(), settings.node_image, settings.mirror, settings.pod_image, archives]

    def prepare(self, packages: Sequence[Package], without: Sequence[str]) -> list[Package]:
        """An image that is rebuilt under its old name is another package."""
        if not self.folder.exists() and (inotify := machine.inotify(_node_count(self.topology))).remedy:
            raise SetupError(f"too few inotify instances: {inotify.found}; {inotify.remedy}")
        self._images.pod()
        return [self._identified(each) for each in packages]

    def create(self) -> None:
        kind, image = self.artifacts.conda("kubernetes-kind") / "kind", self._images.node()
        prefix = f"abeyance-{secrets.token_hex(3)}"
        names = {cluster: f"{prefix}-{cluster}" for cluster in self.clusters}
        write_private(self.folder / _RECORD, {"engine": self._images.engine.name, "clusters": names})
        pod_image = self._images.pod().archive(self.folder / "pod-image.tar")
        archives = list(dict.fromkeys([pod_image, *self._images.for_every_node()]))
        tokens = {plan.name: self._begin(plan, kind, image) for plan in self.topology.clusters}
        side_by_side(lambda cluster: self._finish(cluster, tokens[cluster], archives), self.clusters)

    def kubeconfig(self, cluster: str) -> Path:
        return self.folder / cluster / "user.kubeconfig"

    def install(self, cluster: str, packages: Sequence[Package]) -> dict[str, ComponentInfo]:
        loaded = self.folder / cluster / "loaded"
        loaded.mkdir(exist_ok=True)
        scratch = loaded / "image.tar"
        for package in packages:
            for image, everywhere in self._images_of(package):
                record = loaded / image.name.replace("/", "-")
                preloaded = everywhere and self._images.on_every_node(image)
                if not (preloaded or (record.exists() and record.read_text() == image.digest)):
                    nodes = self._nodes(cluster) if everywhere else [self._control_plane(cluster)]
                    side_by_side(partial(self._engine.import_on_node, archive=image.archive(scratch)), nodes)
                    record.write_text(image.digest)
                    scratch.unlink(missing_ok=True)
            for name, write in package.pod_images.items():
                if not (record := loaded / name.replace("/", "-")).exists():
                    write(scratch, self._images.pod().archive(self.folder / "pod-image.tar"))
                    side_by_side(partial(self._engine.import_on_node, archive=scratch), self._nodes(cluster))
                    record.touch()
                    scratch.unlink()
        infos = self._deploy(cluster, packages)
        dns = Ref("apps/v1", "Deployment", "coredns", "kube-system")
        poll(f"DNS on cluster {cluster}", lambda: dig(self.kube(cluster).get(dns), "status", "readyReplicas"))
        return infos

    def operator(self, cluster: str, component: str) -> KindOperator:
        return KindOperator(self.kube(cluster), self.folder / cluster / component, self._engine)

    def claim_nodes(self, cluster: str, tag: str, groups: Sequence[Node]) -> AbstractContextManager[NodeClaim]:
        return self._pool(cluster).claim(self._nodes(cluster), tag, groups)

    def add_nodes(self) -> None:
        for plan in self.topology.clusters:
            groups = [group for group in plan.nodes for _ in range(group.count)]
            for name, group in zip(self._nodes(plan.name), groups, strict=False):
                self._pool(plan.name).add_nodes(name, group)

    def endpoint(self, cluster: str) -> Endpoint:
        addresses = self.kube(cluster).get(Ref("v1", "Node", self._control_plane(cluster)))["status"]["addresses"]
        address = next(each["address"] for each in addresses if each["type"] == "InternalIP")
        return replace(super().endpoint(cluster), server=f"https://{address}:6443")

    def run_on_node(self, cluster: str, node: str, *command: str) -> str:
        return self._engine.on_node(node, *command)

    def audit_log(self, cluster: str) -> Path:
        return self.folder / cluster / config.SHARED / "audit.log"

    def save_logs(self, target: Path) -> None:
        """The operators', and for each node its journal and the logs of its pods."""
        if not (self.folder / _RECORD).exists():
            return

        def save(cluster: str, node: str) -> None:
            script = "journalctl --no-pager; tail -v -n 2000 /var/log/pods/*/*/*.log; true"
            with suppress(SetupError):
                write_private(target / cluster / f"node-{node}.log", self._engine.on_node(node, "sh", "-c", script))

        for cluster in self.clusters:
            if (made := Process(self.folder / cluster).log).exists():
                write_private(target / cluster / "kind.log", made.read_text(errors="replace"))
            side_by_side(partial(save, cluster), self._nodes(cluster))
        super().save_logs(target)

    def _connect(self, cluster: str) -> Kube:
        return Kube(self.folder / cluster / f"{SCENARIO_USER}.kubeconfig")

    @cached_property
    def _images(self) -> Images:
        return Images(Engine.find(), self.settings, self.artifacts)

    @property
    def _engine(self) -> Engine:
        return Engine(json.loads((self.folder / _RECORD).read_text())["engine"])

    def _name(self, cluster: str) -> str:
        return str(json.loads((self.folder / _RECORD).read_text())["clusters"][cluster])

    def _control_plane(self, cluster: str) -> str:
        return f"{self._name(cluster)}-control-plane"

    def _nodes(self, cluster: str) -> list[str]:
        """The control plane is leased last: it has the least room."""
        count = config.size(next(plan for plan in self.topology.clusters if plan.name == cluster))
        workers = [f"{self._name(cluster)}-worker{number if number > 1 else ''}" for number in range(1, count)]
        return [*workers, self._control_plane(cluster)]

    def _pool(self, cluster: str) -> NodePool:
        return NodePool(
            self.kube(cluster), self.folder / cluster / "leases", self._name(cluster), self.artifacts.progress
        )

    def _begin(self, plan: ClusterPlan, kind: Path, image: str) -> dict[str, str]:
        """Set kind going. Returns at its first node, so that no two race to create the network that they share."""
        folder, name = self.folder / plan.name, self._name(plan.name)
        tokens = config.write(folder, plan, self.settings.mirror)
        env = {key: text for key, text in os.environ.items() if key.startswith(_INHERITED) or "_PROXY" in key.upper()}
        driver = Process(folder)
        command = [sys.executable, "-P", Path(__file__).with_name("driver.py"), name, image, kind]
        driver.launch(command, env | {PROVIDER: self._engine.name})
        while plan is not self.topology.clusters[-1] and driver.incarnation() and not self._engine.nodes(name):
            time.sleep(_LOOK_EVERY)
        return tokens

    def _finish(self, cluster: str, tokens: dict[str, str], archives: list[Path]) -> None:
        folder = self.folder / cluster
        driver = Process(folder)
        while driver.incarnation():  # kind and kubeadm bound their own waits.
            time.sleep(_LOOK_EVERY)
        if not (folder / "created").exists():
            lines = driver.log.read_text(errors="replace").splitlines()
            errors = [line for line in lines if line.lower().startswith(("error", "command output"))] or lines
            raise SetupError(f"kind could not create {cluster}:{tail(errors, 8)}")
        entry = cluster_of(folder / "kind.kubeconfig")
        for user, token in tokens.items():
            write_private(folder / f"{user}.kubeconfig", kubeconfig(cluster, entry["server"], authority(entry), token))
        kube, nodes = self.kube(cluster), self._nodes(cluster)
        dns = {"replicas": 1, "template": {"spec": ANCHORED}}
        kube.patch(Ref("apps/v1", "Deployment", "coredns", "kube-system"), {"spec": dns})
        for archive in archives:
            side_by_side(partial(self._engine.import_on_node, archive=archive), nodes)

        def usable() -> bool:
            found = kube.list(NODES)[0]
            taints = {each["key"] for node in found for each in dig(node, "spec", "taints", default=())}
            return sum(is_true(node, "Ready") for node in found) == len(nodes) and taints <= {CONTROL_PLANE}

        poll(f"the nodes of cluster {cluster} to be ready", usable)
        kube.patch(Ref("v1", "Node", self._control_plane(cluster)), {"spec": {"taints": None}})

    def _trouble(self, cluster: str) -> str | None:
        for node in self.kube(cluster).list(NODES)[0]:
            if dig(condition(node, "Ready"), "status") == "Unknown":
                return f"node {node['metadata']['name']} has stopped"
        return None

    def _adapt(self, cluster: str, package: Package, objects: list[Obj]) -> list[str]:
        chosen = {name: self._images.chosen(choice) for name, choice in package.images.items()}
        rename_images(objects, {name: image.name for name, image in chosen.items()})
        origins = [f"image {name}: {image.origin}" for name, image in chosen.items()]
        return adapt(objects, package.container, self._images.operator(package).name) + origins

    def _identified(self, package: Package) -> Package:
        images = [image for image, _ in self._images_of(package)]
        fetched = {name: digest for image in images for name, digest in image.fetched.items()}
        # Only the ids count: the same image has another digest in a registry than in an archive.
        known = replace(package, info=replace(package.info, fetched=package.info.fetched | fetched))
        return identified(known, [image.digest for image in images])

    def _images_of(self, package: Package) -> list[tuple[Loadable, bool]]:
        """Each with whether every node needs it."""
        several = [(self._images.chosen(choice), choice.everywhere) for choice in package.images.values()]
        return several or [(self._images.operator(package), False)]

    def _new_kinds(self, cluster: str) -> None:
        """Restart the controller manager: its garbage collector looks for kinds at start, and then every 30 s."""
        node = self._control_plane(cluster)
        pod = Ref("v1", "Pod", f"kube-controller-manager-{node}", "kube-system")

        def container() -> str:
            status = dig(self.kube(cluster).get(pod), "status", "containerStatuses", 0)
            return str(status["containerID"]).rpartition("/")[2] if dig(status, "state", "running") else ""

        poll(f"the controller manager of cluster {cluster}", container)
        signal(self._engine, node, container(), "KILL")


def _node_count(topology: Topology) -> int:
    return sum(map(config.size, topology.clusters))
