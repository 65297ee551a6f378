"""The component: KFP's API server, with the programs and stores that a run needs."""

import re
from dataclasses import dataclass

from abeyance.artifacts import Artifacts, Source
from abeyance.artifacts.cache import fingerprint
from abeyance.backends import Need, Package, backend_named
from abeyance.backends.base import no_process
from abeyance.environments.component import Component
from abeyance.errors import NotRun
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import Kube, Ref
from abeyance.recorder import NODES, Watched
from abeyance.systems.kfp.install.manifests import API_SERVER, CONTAINER, KFPManifests
from abeyance.systems.kfp.install.parts import PARTS, Access, choices, replacements
from abeyance.systems.kfp.install.source import release_of, shipped
from abeyance.systems.kfp.kinds.workflow import API, uncompressed


@dataclass(frozen=True)
class KFP(Component):
    """Kubeflow Pipelines as its platform-agnostic manifests ship it, less the parts that no scenario needs."""

    name = "kfp"
    parts = PARTS
    watches = (Watched(API, "Workflow"), NODES)
    readable = (
        *("workflows.argoproj.io/node-name", "pipelines.kubeflow.org/run_name", "offloadNodeStatusVersion"),
        *("id", "boundaryID", "children", "depends", "progress", "exitCode"),
        # The parameters that hold a part of the pipeline, and what is read in them.
        *("parameter component", "parameter container", "parameter runtime-config"),
        *("dependentTasks", "producerTask", "outputParameterKey"),
        *("outputArtifactKey", "componentInputParameter", "componentInputArtifact"),
    )

    @classmethod
    def unpack(cls, obj: Obj) -> Obj:
        return uncompressed(obj)

    @classmethod
    def check(cls, source: Source) -> None:
        replacements(source)
        Access.of(source)

    def package(self, artifacts: Artifacts) -> Package:
        source, settings = artifacts.source(self.name), artifacts.settings
        require_containers(settings.backend)
        if backend_named(settings.backend).borrowed and not settings.allow_install:
            return Package.outline(self.name, API_SERVER, CONTAINER, _ready, _read_config)

        manifests = KFPManifests(shipped(artifacts), source.manifests or source.checkout or release_of(source))
        manifests.hasten()
        images = manifests.images()
        replaced, tag = replacements(source), images["api-server"].rpartition(":")[2]
        released = not (replaced or source.checkout) and re.fullmatch(r"\d+\.\d+\.\d+", tag)
        version = source.version or (f"v{tag}" if released else None)
        built = f"a supplied build ({', '.join(replaced) or 'manifests'})"
        origin = f"the manifests of release {tag}" if released else built
        digest = fingerprint([version, manifests.objects, repr(replaced)])
        config = {"namespace": manifests.namespace}
        info = ComponentInfo(version, origin, digest, config=config, changes=manifests.changes)
        parts = info, manifests.objects, CONTAINER, no_process, images["api-server"], _ready, no_process
        chosen = choices(source, images)
        return Package(self.name, *parts, read_config=_read_config, images=chosen, stores=manifests.stores)


def require_containers(name: str) -> None:
    """Raises NotRun for a backend without them."""
    if Need.CONTAINERS not in backend_named(name).offers:
        raise NotRun(f"KFP decides on caching and resources in {Need.CONTAINERS}: use --backend kind or existing")


def _ready(kube: Kube) -> bool:
    """The API server's readiness probe asks its health endpoint."""
    servers = [each for each in kube.list(Ref("apps/v1", "Deployment"))[0] if each["metadata"]["name"] == API_SERVER]
    return any(dig(each, "status", "readyReplicas") for each in servers)


def _read_config(kube: Kube, deployment: Obj, container: Obj) -> Obj:
    return {"namespace": deployment["metadata"]["namespace"]}
