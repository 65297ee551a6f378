"""Checking `--use` against the registered components."""

from collections.abc import Mapping

from abeyance import registry
from abeyance.artifacts import PARTS, Artifacts, Source
from abeyance.backends import backend_named
from abeyance.environments.component import Component
from abeyance.errors import InputError, unknown
from abeyance.settings import Settings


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
