"""What every backend offers.

A backend object stands for one topology's clusters. All that is known of them is in its folder, so any process can
take them up: an xdist worker, a later run on kept clusters, or the process that cleans up after a killed run.
"""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import ClassVar, NoReturn

from abeyance.artifacts import Artifacts, Fetched
from abeyance.artifacts.cache import fingerprint
from abeyance.backends.host_pod import HostPod
from abeyance.backends.topology import Node, Topology
from abeyance.errors import AbeyanceError, NotRun, SetupError
from abeyance.files import write_private
from abeyance.history import ComponentInfo, Obj
from abeyance.kube import ApiError, Kube, Ref, apply_all, delete_all
from abeyance.kube.deployments import container_of
from abeyance.kube.kubeconfig import authority, cluster_of
from abeyance.settings import SHIPPED, Settings

#: On everything that a scenario owns, with the scenario's tag as its value.
SCENARIO_LABEL = "abeyance.dev/scenario"
#: The image of scenarios' pods, which need only a shell, sed and grep.
POD_IMAGE = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"
_APPLIED = "applied.json"


class Need(StrEnum):
    """What a scenario can ask of a backend. Each value completes "this backend lacks ..."."""

    CONTAINERS = "real containers"
    OPERATOR_CONTROL = "control of the operator's process"


@dataclass(frozen=True)
class ImageChoice:
    """What stands for one of the images of a component that has several."""

    #: A reference or an archive.
    source: str
    #: Whether a copy that was pulled once stays good.
    pinned: bool
    #: By name, the programs that replace its own.
    programs: Mapping[str, Path] = field(default_factory=dict)
    #: Whether pods that the component makes run it, on any node.
    everywhere: bool = False


def no_process(*_: object) -> NoReturn:
    raise SetupError("this component runs only from images")


@dataclass(frozen=True)
class Package:
    """A component, ready to install."""

    name: str
    info: ComponentInfo
    #: Its manifests, whose first Deployment is the operator. Any others are its companions.
    objects: list[Obj]
    #: The container of that Deployment that is the operator.
    container: str
    #: Its program. Calling this may build it.
    binary: Callable[[], Path]
    #: The image to run; None where the user's program has to be packed into one.
    image: str | None
    #: Whether the operator answers. An AbeyanceError means "not yet".
    ready: Callable[[Kube], bool]
    #: Fits the operator to running as a loopback process.
    on_host: Callable[[HostPod], None]
    #: Images of the pods that it makes, which no registry has. Each is named by its content, and is written to the
    #: first path; the second is an archive of the image of scenarios' pods.
    pod_images: Mapping[str, Callable[[Path, Path], object]] = field(default_factory=dict)
    #: For one that is found on a cluster: reads its configuration, from its Deployment and container.
    read_config: Callable[[Kube, Obj, Obj], Obj] | None = None
    #: Names the settings in which that configuration will not do for the scenario.
    differences: Callable[[Obj], list[str]] = lambda _: []
    #: Edits an object that a scenario is about to create, to suit the configuration that runs. Raises NotRun.
    fit: Callable[[Obj, Obj], None] | None = None
    #: Whether it is started after the others, since it can be configured to hold their pods.
    last: bool = False
    #: For one with companions: every image that its manifests name, `image` among them.
    images: Mapping[str, ImageChoice] = field(default_factory=dict)
    #: The companions that must be up before the operator starts.
    stores: tuple[str, ...] = ()
    #: Whether the operator's program is the user's, and not a release.
    supplied: bool = False
    #: Takes its program out of `image`. None where the program is compiled or supplied, and no image need be pulled.
    unpack: Callable[[], Fetched] | None = None
    #: Why it cannot be configured as is asked, if the user's settings contradict that.
    obstacle: str = ""
    #: Whether, as it is configured, scenarios would disturb each other.
    exclusive: bool = False
    #: Given the log of a start that failed: the error to raise, if the user's settings are the cause.
    refusal: Callable[[str], AbeyanceError | None] = lambda _: None
    #: Whether it runs for someone else's program, which expects to see what it would of an operator in a pod.
    mirrored: bool = False

    @classmethod
    def outline(
        cls, name: str, deployment: str, container: str, ready: Callable[[Kube], bool], read: Callable[..., Obj]
    ) -> "Package":
        """All that is needed to recognise an install that is there already. It needs nothing fetched."""
        spec = {"template": {"spec": {"containers": [{"name": container}]}}}
        objects = [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": deployment}, "spec": spec}]
        return cls(name, ComponentInfo(), objects, container, no_process, None, ready, no_process, read_config=read)

    def having(self, digests: Mapping[str, str]) -> "Package":
        """The package, known to come from these images or files. With other contents it is another package."""
        if not digests:
            return self
        digest = fingerprint([self.info.digest, sorted(digests.values())])
        return replace(self, info=replace(self.info, digest=digest, fetched={**self.info.fetched, **digests}))

    def for_mirroring(self) -> "Package":
        digest = fingerprint([self.info.digest, "mirrored"])
        return replace(self, mirrored=True, info=replace(self.info, digest=digest))

    def is_supplied(self, program: str) -> bool:
        """Whether this one of its programs, as `Backend.programs` names them, is the user's."""
        image, companion = self.image, program.partition(".")[2]
        for each in self.objects:
            if (each["kind"], each["metadata"]["name"]) == ("Deployment", companion):
                image = container_of(each)["image"]
        if choice := self.images.get(image or ""):
            return bool(choice.programs) or choice.source != image
        return self.supplied and not companion


@dataclass(frozen=True)
class NodeClaim:
    #: The labels that select these nodes and no others.
    selector: dict[str, str]
    #: The nodes' names, by group.
    names: dict[str, list[str]]


@dataclass(frozen=True)
class Endpoint:
    server: str
    #: Empty where the system's own authorities vouch for the server.
    ca_pem: str


@dataclass(frozen=True)
class Diagnosis:
    """One line of `abeyance doctor`. A `remedy` means that the machine lacks something."""

    subject: str
    found: str
    remedy: str = ""


@dataclass
class Shortfalls:
    """Where the mirrors of operators were not what someone else's program took them for."""

    #: Each changes no verdict.
    notices: list[str] = field(default_factory=list)
    #: Each makes the run inconclusive.
    doubts: list[str] = field(default_factory=list)


class RunningOperator(ABC):
    """The running program of one component on one cluster."""

    def refusal(self, fault: str) -> str | None:
        """Why it may not suffer this fault, "pause" or "kill", if it may not."""
        return None

    @abstractmethod
    def incarnation(self) -> str | None:
        """A value that changes whenever the program restarts; None while it is down."""

    @abstractmethod
    def frozen(self) -> bool: ...

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def resume(self) -> None: ...

    @abstractmethod
    def kill(self) -> None:
        """End it with no chance to clean up. It stays down until `start`."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def follow_log(self) -> Callable[[], str]:
        """A function that gives all that is logged from now on."""

    def reach(self, port: int) -> AbstractContextManager[int]:
        """A loopback port of this machine that leads, for the block, to this port of its container."""
        raise NotRun("this backend cannot reach an operator's ports")


class Backend(ABC):
    offers: ClassVar[frozenset[Need]]
    #: Whether the clusters are someone else's.
    borrowed: ClassVar[bool] = False
    #: Whether each cluster has one etcd, in which little changes but what scenarios cause.
    quiet: ClassVar[bool] = False
    #: Whether a run may start several sets of its clusters.
    cheap: ClassVar[bool] = False

    def __init__(self, folder: Path, topology: Topology, settings: Settings, artifacts: Artifacts) -> None:
        self.folder, self.topology, self.settings, self.artifacts = folder, topology, settings, artifacts
        self.clusters = [each.name for each in topology.clusters]
        self._clients: dict[str, Kube] = {}

    def kube(self, cluster: str) -> Kube:
        """The client with which scenarios act."""
        if cluster not in self._clients:
            self._clients[cluster] = self._connect(cluster)
        return self._clients[cluster]

    def kubeconfigs(self) -> str:
        """A value for KUBECONFIG with a context for each cluster; the first is current."""
        return os.pathsep.join(dict.fromkeys(str(self.kubeconfig(cluster)) for cluster in self.clusters))

    def disconnect(self) -> None:
        for client in self._clients.values():
            client.transport.close()
        self._clients.clear()

    @classmethod  # noqa: B027
    def check(cls, settings: Settings) -> None:
        """Raise InputError for settings that this backend cannot work with. Starts nothing."""

    def recipe(self) -> list[object]:
        """What the clusters are made from. Kept clusters with another recipe are replaced."""
        # A chart's Deployment has other selectors than the manifests', and those cannot be changed.
        charts = sorted(key for key, value in self.settings.use.items() if key.endswith(".values") and value != SHIPPED)
        return [*charts, self.topology.model_dump_json(), self.settings.use.get("kubernetes")]

    def prepare(self, packages: Sequence[Package], without: Sequence[str]) -> list[Package]:
        """The packages as this backend will run them, before any cluster starts. Raises SetupError or NotRun."""
        return list(packages)

    def fit(self, cluster: str, obj: Obj, nodes: NodeClaim) -> None:  # noqa: B027
        """Edit an object that a scenario is about to create, to suit the cluster. Raises NotRun if it cannot."""

    def prepare_namespace(self, cluster: str, namespace: str) -> None:
        """Give a new namespace what it needs before it can hold pods."""
        with suppress(ApiError):  # The controller manager makes this too, and either may be first.
            account = {"name": "default", "namespace": namespace}
            self.kube(cluster).create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})

    def pod_logs(self, cluster: str, namespace: str, prefix: str = "") -> dict[str, str]:
        """What each container in the namespace has printed, by POD/CONTAINER, where the pod's name has this prefix."""
        return {}

    def programs(self, cluster: str, component: str) -> list[str]:
        """The names that `operator` takes for it: its own, and COMPONENT.DEPLOYMENT for each of its companions."""
        return [component]

    def endpoint(self, cluster: str) -> Endpoint:
        """The cluster's API server, as the operators of the topology's other clusters reach it."""
        entry = cluster_of(self.kubeconfig(cluster))
        return Endpoint(entry["server"], authority(entry))

    def run_on_node(self, cluster: str, node: str, *command: str) -> str:
        """The output of a command, run as root on the Node of that name. Raises SetupError if it fails."""
        raise NotRun(f"the {self.settings.backend} backend cannot run commands on nodes")

    def applied(self, cluster: str, refs: Sequence[Ref]) -> list[Ref]:
        """Those of `refs` that an earlier install applied."""
        known = self._digests(cluster)
        return [ref for ref in refs if repr(ref) in known]

    def withdraw(self, cluster: str, refs: Sequence[Ref]) -> list[Ref]:
        """Delete those of `refs` that an earlier install applied, and return them once they have gone."""
        if ours := self.applied(cluster, refs):
            delete_all(self.kube(cluster), ours)
            gone = set(map(repr, ours))
            left = {key: digest for key, digest in self._digests(cluster).items() if key not in gone}
            write_private(self.folder / cluster / _APPLIED, left)
        return ours

    def stop(self, cluster: str, component: str) -> None:
        """End its programs, until it is installed again."""
        for name in self.programs(cluster, component):
            self.operator(cluster, name).kill()

    def forget(self, cluster: str, component: str) -> None:  # noqa: B027
        """Called before a Deployment of an installed component is deleted."""

    def _apply_changed(self, cluster: str, objects: list[Obj]) -> list[Obj]:
        """Apply those that differ from what was applied before, so that a new configuration costs only a restart."""
        known = self._digests(cluster)
        digests = {repr(Ref.of(each)): fingerprint(each) for each in objects}
        changed = [each for each in objects if known.get(key := repr(Ref.of(each))) != digests[key]]
        apply_all(self.kube(cluster), changed)
        write_private(self.folder / cluster / _APPLIED, known | digests)
        return changed

    def _digests(self, cluster: str) -> dict[str, str]:
        record = self.folder / cluster / _APPLIED
        return json.loads(record.read_text()) if record.exists() else {}

    @abstractmethod
    def _connect(self, cluster: str) -> Kube: ...

    @classmethod
    @abstractmethod
    def diagnose(cls, settings: Settings) -> list[Diagnosis]:
        """What this backend needs of the machine, and whether it is there. Changes nothing."""

    @classmethod
    @abstractmethod
    def destroy(cls, folder: Path) -> None:
        """End all that was started in `folder`, however far it got."""

    @abstractmethod
    def create(self) -> None:
        """Start the clusters. Raises SetupError."""

    @abstractmethod
    def problem(self) -> str | None:
        """Why the clusters cannot be trusted, if they cannot."""

    @abstractmethod
    def kubeconfig(self, cluster: str) -> Path:
        """An administrator's kubeconfig, for people and their programs."""

    @abstractmethod
    def install(self, cluster: str, packages: Sequence[Package]) -> dict[str, ComponentInfo]:
        """Apply components over what is there, wait until they are ready, and say how each runs. Raises SetupError."""

    @abstractmethod
    def operator(self, cluster: str, component: str) -> RunningOperator: ...

    @abstractmethod
    def claim_nodes(self, cluster: str, tag: str, groups: Sequence[Node]) -> AbstractContextManager[NodeClaim]:
        """Nodes that fit `groups`, for the scenario with this tag. Raises NotRun if the backend has none such."""

    def add_nodes(self) -> None:  # noqa: B027
        """Give each cluster the topology's nodes for good, for people and their programs, if it has none of its own."""

    def mirror(self, packages: Sequence[Package]) -> AbstractContextManager[Shortfalls]:
        """For the block, give each operator a Deployment, if it has none. The answer is whole once the block ends."""
        return nullcontext(Shortfalls())

    @abstractmethod
    def audit_log(self, cluster: str) -> Path | None: ...

    @abstractmethod
    def save_logs(self, target: Path) -> None: ...
