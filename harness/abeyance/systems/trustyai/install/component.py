"""The component: a build's manifests, configured, and how to tell that its operator is at work."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from abeyance.artifacts import Artifacts, Fetched, Source
from abeyance.artifacts.cache import digest, fingerprint
from abeyance.backends import Package
from abeyance.backends.host_pod import HostPod
from abeyance.environments.component import Component
from abeyance.history import ComponentInfo, Obj, dig
from abeyance.kube import Kube, Ref, tolerating
from abeyance.recorder import MARKER_NAME, Watched
from abeyance.recorder.markers import MARKER_NAMESPACE
from abeyance.systems.trustyai.install import found, host, pod_images
from abeyance.systems.trustyai.install.build import PARTS, Build
from abeyance.systems.trustyai.install.manifests import CONTAINER, Manifests
from abeyance.systems.trustyai.kinds import API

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
    readable = ("trustyai.opendatahub.io/last-scheduled-generation",)
    watches = (Watched(API, "LMEvalJob", _INERT),)

    job_manager: bool | None = None

    @classmethod
    def check(cls, source: Source) -> None:
        Build.of(source)

    @classmethod
    def is_supplied(cls, source: Source) -> bool:
        return not Build.of(source).release

    @classmethod
    def given_manifests(cls, artifacts: Artifacts) -> str | None:
        source = artifacts.source(cls.name)
        place = Build.of(source).manifests
        return artifacts.use[cls.name] if place == str(source.checkout) else place

    def package(self, artifacts: Artifacts) -> Package:
        source, settings = artifacts.source(self.name), artifacts.settings
        borrowed = settings.backend == "existing"
        if borrowed and not settings.allow_install:
            return Package.outline(self.name, found.DEPLOYMENT, CONTAINER, ready, found.read_config)

        build = Build.of(source)
        manifests = Manifests(build.objects(artifacts, with_kueue=bool(self.job_manager)), build.manifests or self.name)
        namespace = manifests.move(source.extra.get("namespace"))
        self._configure(manifests)
        made = _choose_pod_images(manifests, build, can_load=not borrowed)
        image = None if build.binary else build.image or manifests.container["image"]
        identity = digest(build.binary) if build.binary else image
        info = ComponentInfo(
            version=build.version,
            source=f"release {build.release} ({image})" if build.release else f"a supplied build ({identity})",
            digest=fingerprint([identity, build.version, manifests.objects]),
            config=found.describe(namespace, manifests.services, manifests.settings),
            changes=manifests.changes,
        )

        @cache
        def unpack() -> Fetched:
            path = dig(manifests.container, "command", 0, default="/manager")
            return host.program_of(str(image), path, artifacts, fixed=bool(build.release))

        def binary() -> Path:
            return build.binary or unpack().path

        def on_host(pod: HostPod) -> None:
            host.fit(pod, binary())

        objects = manifests.objects
        package = Package(self.name, info, objects, CONTAINER, binary, image, ready, on_host, made, found.read_config)
        return replace(package, unpack=None if build.binary else unpack)

    def _configure(self, manifests: Manifests) -> None:
        manifests.leave_out_openshift()
        if self.job_manager is not None:
            manifests.switch_job_manager(self.job_manager)
        if self.job_manager:
            manifests.let_kueue_read()
        manifests.set("lmes-pod-checking-interval", "1s")
        manifests.set("lmes-image-pull-policy", "IfNotPresent")


def _choose_pod_images(manifests: Manifests, build: Build, *, can_load: bool) -> dict[str, pod_images.Writer]:
    """Name the images of evaluation pods in the manifests. Returns those that have to be made."""
    made: dict[str, pod_images.Writer] = {}
    driver, job = build.driver_image, build.job_image
    if build.driver and can_load:
        driver, write = pod_images.driver(build.driver)
        made[driver] = write
    if not job and can_load:
        job = pod_images.STAND_IN
        made[job] = pod_images.write_stand_in
    for key, image in {"lmes-driver-image": driver, "lmes-pod-image": job}.items():
        if image:
            manifests.set(key, image)
    return made


def ready(kube: Kube) -> bool:
    """`/readyz` passes before any controller runs. An answer to a new LMEvalJob shows that this one does."""
    with tolerating(404):
        probe = kube.get(_PROBE)
        if answered := bool(dig(probe, "status", "state")) and "deletionTimestamp" not in probe["metadata"]:
            kube.delete(_PROBE)
        return answered
    kube.apply(MARKER_NAMESPACE)
    metadata = {"name": _PROBE.name, "namespace": _PROBE.namespace}
    kube.create({"apiVersion": API, "kind": _PROBE.kind, "metadata": metadata, "spec": _INERT})
    return False
