"""Every backend, by the name that `--backend` takes."""

from abeyance.backends.base import Backend
from abeyance.backends.existing.backend import ExistingBackend
from abeyance.backends.kind.backend import KindBackend
from abeyance.backends.local.backend import LocalBackend
from abeyance.errors import InputError, unknown

BACKENDS: dict[str, type[Backend]] = {"local": LocalBackend, "kind": KindBackend, "existing": ExistingBackend}


def backend_named(name: str) -> type[Backend]:
    if name not in BACKENDS:
        raise InputError(unknown("backend", name, BACKENDS))
    return BACKENDS[name]
