"""Finding mistakes in the settings before anything starts."""

from collections.abc import Mapping

from abeyance import registry
from abeyance.artifacts import PARTS, Artifacts, Source
from abeyance.backends import Topology, backend_named
from abeyance.environments.component import Component
from abeyance.environments.extension import load_extension
from abeyance.errors import InputError, unknown
from abeyance.settings import Settings


def check_settings(settings: Settings) -> None:
    """Raises InputError."""
    if settings.extension:
        load_extension(settings.extension)
    check_use(settings.use)
    check_versions(settings)
    check_sources("--upgrade-from", settings.upgrade_from)
    if "kubernetes" in settings.upgrade_from:
        raise InputError("--upgrade-from kubernetes: only operators are upgraded")
    backend_named(settings.backend).check(settings)
    if settings.topology:
        Topology.read(settings.topology)


def check_sources(option: str, sources: Mapping[str, str]) -> None:
    """Raise InputError, in the name of `option`, for a mistake in what it gives in the manner of `--use`."""
    try:
        check_use(sources)
        check_versions(Settings(use=dict(sources)))
    except InputError as error:
        raise InputError(f"{option} {str(error).removeprefix('--use ').replace('--use ', f'{option} ')}") from None


def check_use(use: Mapping[str, str]) -> None:
    """Raise InputError for anything in `--use` that can be seen to be wrong before a cluster starts."""
    components = registry.of(Component)
    for key, value in use.items():
        name, _, part = key.partition(".")
        if name not in (*components, "kubernetes"):
            raise InputError(f"--use {key}={value}: {unknown('component', name, [*components, 'kubernetes'])}")
        parts = PARTS + (components[name].parts if name in components else ())
        if part and part not in parts:
            raise InputError(f"--use {key}={value}: {unknown('part', part, parts)}")
    if "kubernetes" in use and Source.parse("kubernetes", use).checkout:
        raise InputError(f"--use kubernetes={use['kubernetes']}: not a version, such as 1.33.4")
    for name, component in components.items():
        component.check(Source.parse(name, use))


def check_versions(settings: Settings) -> None:
    """Raise InputError for a version that contradicts what would be installed."""
    artifacts = Artifacts(settings.use, lambda _: None, settings)
    for name, component in registry.of(Component).items():
        # On someone's own cluster, a version with no build describes the operator that is there.
        if component.is_supplied(artifacts.source(name)) or not backend_named(settings.backend).borrowed:
            component.check_version(artifacts)
