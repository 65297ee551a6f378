"""Every backend, by the name that `--backend` takes."""

from abeyance.backends.base import Site
from abeyance.backends.existing import ExistingSite
from abeyance.backends.kind import KindSite
from abeyance.backends.local import LocalSite
from abeyance.errors import InputError, unknown

BACKENDS: dict[str, type[Site]] = {"local": LocalSite, "kind": KindSite, "existing": ExistingSite}


def backend(name: str) -> type[Site]:
    if name not in BACKENDS:
        raise InputError(unknown("backend", name, BACKENDS))
    return BACKENDS[name]
