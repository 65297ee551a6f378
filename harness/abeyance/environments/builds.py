"""What the user's own programs and manifests are at this moment."""

from abeyance.components import COMPONENTS
from abeyance.settings import Settings
from abeyance.supply import Source, Supply


def supplied_builds(settings: Settings) -> list[str]:
    """A digest of each: a path may hold another build tomorrow. Raises InputError and SetupError."""
    digests = []
    for each in (settings, *([settings.using(settings.upgrade_from)] if settings.upgrade_from else ())):
        for name, component in COMPONENTS.items():
            source = Source.parse(name, each.use)
            if source.supplied or source.manifests or source.extra:
                digests.append(component().package(Supply(each.use, lambda _: None, each)).info.digest)
    return digests
