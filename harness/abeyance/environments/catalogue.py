"""Every component, by the name that `--use` takes."""

from collections.abc import Mapping
from pathlib import Path

from abeyance.artifacts import PARTS, Artifacts, Source
from abeyance.backends import backend_named
from abeyance.environments.component import Component
from abeyance.errors import InputError, unknown
from abeyance.recorder.redactor import Redactor
from abeyance.settings import Settings
from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.kfp.install import KFP
from abeyance.systems.kubeflow.install import MPIOperator, TrainingOperator
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.trustyai.install import TrustyAI
from abeyance.systems.views.install.kueueviz import KueueViz, KueueVizFrontend

COMPONENTS: dict[str, type[Component]] = {
    each.name: each
    for each in (Kueue, KueueViz, KueueVizFrontend, JobSetOperator, TrainingOperator, MPIOperator, TrustyAI, KFP)
}


def check_use(use: Mapping[str, str]) -> None:
    """Raise InputError for anything in `--use` that can be seen to be wrong before a cluster starts."""
    for key, value in use.items():
        name, _, part = key.partition(".")
        if name not in (*COMPONENTS, "kubernetes"):
            raise InputError(f"--use {key}={value}: {unknown('component', name, [*COMPONENTS, 'kubernetes'])}")
        parts = PARTS + (COMPONENTS[name].parts if name in COMPONENTS else ())
        if part and part not in parts:
            raise InputError(f"--use {key}={value}: {unknown('part', part, parts)}")
    if "kubernetes" in use and Source.parse("kubernetes", use).checkout:
        raise InputError(f"--use kubernetes={use['kubernetes']}: not a version, such as 1.33.4")
    for name, component in COMPONENTS.items():
        component.check(Source.parse(name, use))


def check_versions(settings: Settings) -> None:
    """Raise InputError for a version that contradicts what would be installed."""
    artifacts = Artifacts(settings.use, lambda _: None, settings)
    for name, component in COMPONENTS.items():
        # On someone's own cluster, a version with no build describes the operator that is there.
        if component.is_supplied(artifacts.source(name)) or not backend_named(settings.backend).borrowed:
            component.check_version(artifacts)


def redactor(*, key: bytes | None = None, clusters: Path | None = None) -> Redactor:
    """One that keeps what any component reads."""
    also = [name for each in COMPONENTS.values() for name in each.readable]
    return Redactor(also, [each.unpack for each in COMPONENTS.values()], key=key, clusters=clusters)
