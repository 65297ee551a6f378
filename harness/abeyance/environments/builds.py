"""What the user's own programs and manifests are at this moment: a path may hold another build tomorrow."""

from collections.abc import Iterator

from abeyance import registry
from abeyance.artifacts import Artifacts, Source
from abeyance.backends import Package
from abeyance.environments.component import Component
from abeyance.settings import Settings


def both_ends(settings: Settings) -> list[Settings]:
    """With them, those that an upgrade starts on."""
    return [settings, *([settings.using(settings.upgrade_from)] if settings.upgrade_from else ())]


def supplied_builds(settings: Settings) -> list[Package]:
    """Those that `--use` and `--upgrade-from` name. Raises InputError and SetupError."""
    return [package for each in both_ends(settings) for package in _supplied(each)]


def _supplied(settings: Settings) -> Iterator[Package]:
    for name, component in registry.of(Component).items():
        source = Source.parse(name, settings.use)
        if source.supplied or source.manifests or source.extra:
            yield component().package(Artifacts(settings.use, lambda _: None, settings))
