"""The component: a build's manifests, configured, and how to tell that its operator is at work."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from abeyance.backends import POD_IMAGE, Package
from abeyance.components.base import Component
from abeyance.components.trustyai import host
from abeyance.components.trustyai.build import PARTS, Build
from abeyance.components.trustyai.manifests import CONTAINER, Manifests
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kinds.lm_eval_job import API
from abeyance.kube import ApiError, Kube, Ref
from abeyance.recorder import MARKER_NAME, Watched
from abeyance.recorder.markers import MARKER_NAMESPACE
from abeyance.supply import Source, Supply
from abeyance.supply.cache import digest

#: The API server refuses this job's pod, which mounts a volume that is not there, so it starts nothing on any version.
_INERT: Obj = {
    "suspend": True,
    "model": "hf",
    "taskList": {"taskNames": ["none"]},
    "pod": {"container": {"volumeMounts": [{"name": "absent", "mountPath": "/absent"}]}},
}
_PROBE = Ref(API, "LMEvalJob", "abeyance-probe", MARKER_NAME)


@dataclass(frozen=True)
class TrustyAI(Component):
    """The operator as its manifests ship it, or with its job manager for Kueue turned on or off."""

    name = "trustyai"
    parts = PARTS
    watches = (Watched(API, "LMEvalJob", _INERT),)

    job_manager: bool | None = None

    @classmethod
    def check(cls, source: Source) -> None:
        Build.of(source)

    def package(self, supply: Supply) -> Package:
        source = supply.source(self.name)
        build = Build.of(source)
        manifests = Manifests(build.objects(supply, with_kueue=bool(self.job_manager)), build.manifests or self.name)
        namespace = manifests.move(source.extra.get("namespace"))
        self._configure(manifests, build)

        image = None if build.binary else build.image or manifests.container["image"]
        identity = digest(build.binary) if build.binary else image
        info = ComponentInfo(
            version=build.version,
            source=f"release {build.release} ({image})" if build.release else f"a supplied build ({identity})",
            digest=hashlib.sha256(json.dumps([identity, build.version, manifests.objects]).encode()).hexdigest(),
            config=describe(namespace, manifests.services, manifests.settings),
            changes=manifests.changes,
        )

        @cache
        def binary() -> Path:
            path = dig(manifests.container, "command", 0, default="/manager")
            fixed = bool(build.release) or "@" in str(image)
            return build.binary or host.program_of(str(image), path, supply, mirror=build.mirror, fixed=fixed)

        return Package(
            self.name,
            info,
            manifests.objects,
            CONTAINER,
            binary,
            image,
            ready,
            lambda pod: host.fit(pod, binary(), supply),
        )

    def _configure(self, manifests: Manifests, build: Build) -> None:
        manifests.leave_out_openshift()
        if self.job_manager is not None:
            manifests.switch_job_manager(self.job_manager)
        if self.job_manager:
            manifests.let_kueue_read()
        manifests.set("lmes-pod-checking-interval", "1s")
        manifests.set("lmes-image-pull-policy", "IfNotPresent")
        manifests.set("lmes-pod-image", build.job_image or POD_IMAGE)
        if build.driver_image:
            manifests.set("lmes-driver-image", build.driver_image)


def describe(namespace: str, services: list[str], settings: dict[str, str]) -> Obj:
    """The configuration that a history's header carries."""
    own = {key: value for key, value in settings.items() if key.startswith("lmes-")}
    return {"namespace": namespace, "services": services, "settings": own}


def ready(kube: Kube) -> bool:
    """`/readyz` passes before any controller runs. An answer to a new LMEvalJob shows that this one does."""
    try:
        probe = kube.get(_PROBE)
    except ApiError as error:
        if error.code != 404:
            raise
        kube.apply(MARKER_NAMESPACE)
        metadata = {"name": _PROBE.name, "namespace": _PROBE.namespace}
        kube.create({"apiVersion": API, "kind": _PROBE.kind, "metadata": metadata, "spec": _INERT})
        return False
    answered = bool(dig(probe, "status", "state")) and "deletionTimestamp" not in probe["metadata"]
    if answered:
        kube.delete(_PROBE)
    return answered
