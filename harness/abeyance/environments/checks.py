"""Finding mistakes in the settings before anything starts."""

from collections.abc import Mapping

from abeyance import registry
from abeyance.artifacts import PARTS, Artifacts, Source
from abeyance.artifacts.downloads import GITHUB, mirrored
from abeyance.artifacts.images.archive import as_archive, read_image
from abeyance.artifacts.images.reference import endpoint, parse_reference
from abeyance.backends import Topology, backend_named
from abeyance.environments.component import Component
from abeyance.environments.extension import load_extension
from abeyance.errors import InputError, unknown
from abeyance.judge.job_kind import chosen_kinds
from abeyance.settings import Settings


def check_settings(settings: Settings) -> None:
    """Raises InputError."""
    if settings.extension:
        load_extension(settings.extension)
    chosen_kinds(settings.job_kinds)
    check_use(settings.use)
    check_versions(settings)
    check_sources("--upgrade-from", settings.upgrade_from)
    if "kubernetes" in settings.upgrade_from:
        raise InputError("--upgrade-from kubernetes: only operators are upgraded")
    if settings.published and settings.pack_releases:
        raise InputError("--published compiles nothing, and --pack-releases pulls nothing: give one of them")
    if settings.mirror:
        endpoint(parse_reference("image"), settings.mirror)
    mirrored(f"{GITHUB}/", settings.file_mirror)
    backend_named(settings.backend).check(settings)
    if settings.topology:
        Topology.read(settings.topology)


def check_sources(option: str, sources: Mapping[str, str]) -> None:
    """Raise InputError, in the name of `option`, for a mistake in what it gives in the manner of `--use`."""
    check_use(sources, option)
    check_versions(Settings(use=dict(sources)), option)


def check_use(use: Mapping[str, str], option: str = "--use") -> None:
    """Raise InputError for anything in `--use` that can be seen to be wrong before a cluster starts."""
    components = registry.of(Component)
    for key, value in use.items():
        name, _, part = key.partition(".")
        if name not in (*components, "kubernetes"):
            raise InputError(f"{option} {key}={value}: {unknown('component', name, [*components, 'kubernetes'])}")
        parts = PARTS + (components[name].parts if name in components else ())
        if part and part not in parts:
            raise InputError(f"{option} {key}={value}: {unknown('part', part, parts)}")
        if part == "image":
            read_image(file) if (file := as_archive(value)) else parse_reference(value)
    if "kubernetes" in use and Source.parse("kubernetes", use, option).checkout:
        raise InputError(f"{option} kubernetes={use['kubernetes']}: not a version, such as 1.33.4")
    for name, component in components.items():
        component.check(Source.parse(name, use, option))


def check_versions(settings: Settings, option: str = "--use") -> None:
    """Raise InputError for a version that contradicts what would be installed."""
    artifacts = Artifacts(settings.use, lambda _: None, settings, option)
    for name, component in registry.of(Component).items():
        # On someone's own cluster, a version with no build describes the operator that is there.
        if component.is_supplied(artifacts.source(name)) or not backend_named(settings.backend).borrowed:
            component.check_version(artifacts)
