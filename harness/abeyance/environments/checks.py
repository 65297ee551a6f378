"""Finding mistakes in the settings before anything starts."""

from abeyance.backends import Topology, backend_named
from abeyance.environments.extension import load_extension
from abeyance.environments.upgrade import check_upgrade
from abeyance.environments.use import check_use, check_versions
from abeyance.settings import Settings


def check_settings(settings: Settings) -> None:
    """Raises InputError."""
    if settings.extension:
        load_extension(settings.extension)
    check_use(settings.use)
    check_versions(settings)
    check_upgrade(settings.upgrade_from)
    backend_named(settings.backend).check(settings)
    if settings.topology:
        Topology.read(settings.topology)
