"""The existing backend."""

import secrets
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.reference import parse_reference
from abeyance.backends.base import SCENARIO_LABEL, Diagnosis, NodeClaim, Package
from abeyance.backends.existing import access
from abeyance.backends.existing.found import Found, find, is_of
from abeyance.backends.existing.nodes import is_plain, real_devices, usable
from abeyance.backends.existing.operator import SharedOperator
from abeyance.backends.existing.trial import run_trial, trial_pod
from abeyance.backends.in_cluster.backend import InClusterBackend, identified
from abeyance.backends.in_cluster.nodes import NODES, NodePool, additions_to
from abeyance.backends.in_cluster.operator import DeployedOperator, Placement
from abeyance.backends.in_cluster.pods import confine, pod_specs, rename_images
from abeyance.backends.sweep import INSTALLED_LABEL, sweep
from abeyance.backends.topology import Node, Topology
from abeyance.errors import AbeyanceError, InputError, NotRun, SetupError
from abeyance.files import write_private
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import ApiError, Kube, Ref
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.settings import MAIN, Settings
from abeyance.waiting import side_by_side

_DEPLOYMENTS = Ref("apps/v1", "Deployment")
_KUBECONFIG = "user.kubeconfig"


class ExistingBackend(InClusterBackend):
    borrowed = True

    def __init__(self, folder: Path, topology: Topology, settings: Settings, artifacts: Artifacts) -> None:
        super().__init__(folder, topology, settings, artifacts)
        #: By cluster. What others installed is read once in a run.
        self._deployments: dict[str, list[Obj]] = {}
        self._openshift: dict[str, bool] = {}
        #: By cluster and component.
        self._found: dict[tuple[str, str], Found] = {}

    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        access.check(settings)
        for key, value in settings.use.items():
            if key == "kubernetes" or key.endswith(".binary"):
                raise InputError(f"--use {key}={value}: an existing cluster takes only images from a registry")
            if key.endswith(".image"):
                parse_reference(value)

    @classmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        def examine(cluster: str) -> Diagnosis:
            config = access.choose(settings, cluster)
            kube = access.connect(config)
            try:
                access.require_entry(kube, config["current-context"])
            except SetupError as error:
                return Diagnosis(f"cluster {cluster}", error.cause, error.remedy)
            return Diagnosis(f"cluster {cluster}", f"Kubernetes {kube.request('GET', '/version')['gitVersion']}")

        return list(map(examine, settings.context or [MAIN]))

    @classmethod
    def destroy(cls, folder: Path) -> None:
        side_by_side(_leave, [file.parent for file in folder.glob(f"*/{_KUBECONFIG}")])

    def recipe(self) -> list[object]:
        settings = self.settings
        return [*super().recipe(), settings.kubeconfig and settings.kubeconfig.absolute(), settings.context]

    def prepare(self, packages: Sequence[Package], without: Sequence[str]) -> list[Package]:
        for cluster in self.clusters:
            kube, deployments = self.kube(cluster), self._theirs(cluster)
            if present := [name for name in without if any(is_of(each, name) for each in deployments)]:
                raise NotRun(f"it needs a cluster without {present[0]}")
            for package in packages:
                if found := find(kube, deployments, package, self.artifacts.source(package.name)):
                    self._found[cluster, package.name] = found
                else:
                    self._require_room(cluster, package)
        seen = {key: found.info for key, found in self._found.items()}
        return [identified(each, [seen.get((name, each.name)) for name in self.clusters]) for each in packages]

    def create(self) -> None:
        for cluster in self.clusters:
            write_private(self.folder / cluster / "id", secrets.token_hex(6))
            write_private(self.kubeconfig(cluster), access.choose(self.settings, cluster))
        side_by_side(self._try_a_pod, self.clusters)

    def kubeconfig(self, cluster: str) -> Path:
        return self.folder / cluster / _KUBECONFIG

    def install(self, cluster: str, packages: Sequence[Package]) -> dict[str, ComponentInfo]:
        infos = self._deploy(cluster, [each for each in packages if (cluster, each.name) not in self._found])
        for package in packages:
            if found := self._found.get((cluster, package.name)):
                uid = found.deployment["metadata"]["uid"]
                now = [each for each in self.kube(cluster).list(_DEPLOYMENTS)[0] if each["metadata"]["uid"] == uid]
                if not dig(now, 0, "status", "readyReplicas"):
                    raise SetupError(f"the cluster's own {package.name} has no ready pod: {found.info.source}")
                Placement.of(now[0], package.container).write(self.folder / cluster / package.name)
                infos[package.name] = replace(found.info, digest=package.info.digest)
            else:
                info = infos[package.name]
                infos[package.name] = replace(info, fetched=info.fetched | self._pulled(cluster, package))
        return infos

    def operator(self, cluster: str, component: str) -> SharedOperator:
        return SharedOperator(self.kube(cluster), self.folder / cluster / component, faults=self.settings.allow_faults)

    def claim_nodes(self, cluster: str, tag: str, groups: Sequence[Node]) -> AbstractContextManager[NodeClaim]:
        folder, kube = self.folder / cluster, self.kube(cluster)
        self._own(cluster, tag)
        names = usable(kube.list(NODES)[0], _id(folder))
        if not self.settings.allow_nodes:
            if not is_plain(groups):
                raise NotRun("it needs nodes of its own, which needs --allow-nodes")
            return nullcontext(NodeClaim({}, {groups[0].name: names}))
        if any(each["effect"] == "NoExecute" for group in groups for each in group.taint_objects()):
            raise NotRun("its NoExecute taint would evict other people's pods")
        return NodePool(kube, folder / "leases", _id(folder), self.artifacts.progress).claim(names, tag, groups)

    def fit(self, cluster: str, obj: Obj, nodes: NodeClaim) -> None:
        super().fit(cluster, obj, nodes)
        for (where, _), each in self._found.items():
            if where == cluster and each.fit:
                each.fit(obj, each.info.config)
        for spec in pod_specs(obj):
            limits = [name for each in spec["containers"] for name in dig(each, "resources", "limits", default=())]
            devices = {name for name in limits if "/" in name}
            if devices and (real := devices & real_devices(self.kube(cluster).list(NODES)[0])):
                raise NotRun(f"its pods could take the cluster's real {min(real)}")
            if nodes.selector:  # Few clusters heed a namespace's node selector.
                confine(spec, nodes.selector)

    def audit_log(self, cluster: str) -> None:
        return None

    def _connect(self, cluster: str) -> Kube:
        return access.connect(access.choose(self.settings, cluster))

    def _pulled(self, cluster: str, package: Package) -> dict[str, str]:
        """The digest of the operator's image, as its node reports it."""
        pods = self.operator(cluster, package.name).pods()
        statuses = (each for pod in pods for each in dig(pod, "status", "containerStatuses", default=()))
        ids = (each.get("imageID") for each in statuses if each["name"] == package.container)
        return {str(package.image): each.rpartition("@")[2] for each in ids if each}

    def _assigns_users(self, cluster: str) -> bool:
        if cluster not in self._openshift:
            groups = self.kube(cluster).request("GET", "/apis")["groups"]
            self._openshift[cluster] = any(each["name"] == "security.openshift.io" for each in groups)
        return self._openshift[cluster]

    def _theirs(self, cluster: str) -> list[Obj]:
        if cluster not in self._deployments:
            kube = self.kube(cluster)
            access.require_entry(kube, access.choose(self.settings, cluster)["current-context"])
            self._deployments[cluster] = [each for each in kube.list(_DEPLOYMENTS)[0] if not self._ours(each)]
        return self._deployments[cluster]

    def _ours(self, obj: Obj) -> bool:
        """Whether this run installed it, for this topology or for another."""
        ids = {file.read_text() for file in self.folder.parent.glob("existing-*/*/id")}
        return dig(obj, "metadata", "labels", INSTALLED_LABEL) in ids

    def _require_room(self, cluster: str, package: Package) -> None:
        """Raises NotRun unless we may install it, and nothing of anyone else's is in its way."""
        if not self.settings.allow_install:
            raise NotRun(f"cluster {cluster} has no {package.name}; check --context, or give --allow-install")
        if not package.image:
            raise NotRun(f"an existing cluster needs an image of {package.name}: give --use {package.name}.image=REF")
        for choice in package.images.values():
            if choice.programs or Path(choice.source).is_file():
                raise NotRun(f"an existing cluster takes the images of {package.name} only from a registry")
        shared = [each for each in package.objects if each["kind"] != "Namespace"]
        for obj in filter(None, side_by_side(lambda each: self._present(cluster, each), shared)):
            if not self._ours(obj):
                raise NotRun(f"installing {package.name} would overwrite {Ref.of(obj)}, which is not ours")

    def _present(self, cluster: str, obj: Obj) -> Obj | None:
        try:
            return self.kube(cluster).get(Ref.of(obj))
        except ApiError as error:
            if error.code != 404:
                raise SetupError(f"installing needs cluster-admin: {error.message}") from None
            return None

    def _adapt(self, cluster: str, package: Package, objects: list[Obj]) -> list[str]:
        for namespace in [each for each in objects if each["kind"] == "Namespace"]:
            if (there := self._present(cluster, namespace)) and not self._ours(there):
                objects.remove(namespace)
        for obj in objects:
            obj["metadata"].setdefault("labels", {})[INSTALLED_LABEL] = _id(self.folder / cluster)
        container = container_of(deployments_of(objects)[0], package.container)
        container["image"] = package.image
        changes = [f"its image is {package.image}", f"each object has the label {INSTALLED_LABEL}"]
        if not self.artifacts.source(package.name).image:
            container["imagePullPolicy"] = "IfNotPresent"
            changes.append("its image is pulled only if absent")
        replaced = {name: choice.source for name, choice in package.images.items() if choice.source != name}
        rename_images(objects, replaced)
        return changes + [f"image {name}: {source}" for name, source in replaced.items()]

    def _own(self, cluster: str, tag: str) -> None:
        """Note a tag before anything bears it."""
        write_private(self.folder / cluster / "tags" / tag, "")

    def _try_a_pod(self, cluster: str) -> None:
        kube, tag = self.kube(cluster), f"ab-{secrets.token_hex(3)}"
        self._own(cluster, tag)
        metadata = {"name": tag, "labels": {SCENARIO_LABEL: tag}}
        namespace = kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        self.prepare_namespace(cluster, tag)
        pod = trial_pod(tag)
        self.fit(cluster, pod, NodeClaim({}, {}))
        run_trial(kube, pod)
        kube.delete(Ref.of(namespace))


def _id(folder: Path) -> str:
    return (folder / "id").read_text()


def _leave(folder: Path) -> None:
    """Put one cluster back as it was."""
    backend, tags = _id(folder), [file.name for file in folder.glob("tags/*")]
    try:
        kube = Kube(folder / _KUBECONFIG)
        for each in DeployedOperator.folders_under(folder):
            if (operator := DeployedOperator(kube, each)).stopped.exists():
                operator.start()
        for node in kube.list(NODES)[0]:
            if additions_to(node).get("owner") == backend:
                NodePool(kube, folder / "leases", backend).restore(node["metadata"]["name"])
        sweep(kube, backend, tags)
    except AbeyanceError as error:
        labels = f"{SCENARIO_LABEL}, {INSTALLED_LABEL} or app.kubernetes.io/managed-by=abeyance"
        print(f"could not clean up cluster {folder.name}: {error}\nours has the label {labels}", file=sys.stderr)
