"""Kueue on a cluster that has an autoscaler's API, and no autoscaler."""

from dataclasses import dataclass, replace

from abeyance.artifacts import Artifacts
from abeyance.artifacts.pins import pins
from abeyance.backends import Package, backend_named
from abeyance.history import Obj
from abeyance.recorder import MARKER_NAME, Watched
from abeyance.systems.kueue.install.component import API, Kueue
from abeyance.systems.kueue.invariants.features.provisioning import CONFIG, REQUEST

#: No real autoscaler serves it.
CLASS = "scenario.abeyance.dev"

_MODULE = "k8s.io/autoscaler/cluster-autoscaler/apis"
_CRD = "config/crd/autoscaling.x-k8s.io_provisioningrequests.yaml"
_INERT = {"provisioningClassName": CLASS, "podSets": [{"count": 1, "podTemplateRef": {"name": MARKER_NAME}}]}


@dataclass(frozen=True, init=False)
class ProvisioningKueue(Kueue):
    """As `Kueue`, with the cluster autoscaler's ProvisioningRequest kind, so that its provisioning check runs."""

    watches = (
        *Kueue.watches,
        Watched("autoscaling.x-k8s.io/v1", REQUEST, _INERT),
        Watched(API, CONFIG, {"provisioningClassName": CLASS}),
    )

    @classmethod
    def manifests(cls, artifacts: Artifacts) -> list[Obj]:
        """Kueue looks for the kind only as it starts, so it comes with Kueue's own."""
        kind = artifacts.tool_manifests(cls.name, pins().go[cls.name].default, _CRD, dependency=_MODULE)
        return [*super().manifests(artifacts), *kind]

    def package(self, artifacts: Artifacts) -> Package:
        package = super().package(artifacts)
        if backend_named(artifacts.settings.backend).borrowed:
            return replace(package, obstacle="it answers for the autoscaler, which on your own cluster is yours")
        changes = [*package.info.changes, f"the cluster autoscaler's {REQUEST} kind is added"]
        return replace(package, info=replace(package.info, changes=changes))
