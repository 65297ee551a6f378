"""What a cell's results are results of. They are used again only if all of it is known to be as it was."""

import hashlib
import os
import secrets
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from abeyance import paths, registry
from abeyance.artifacts import Source, cache
from abeyance.backends import Package, backend_named
from abeyance.cli.matrix import Cell
from abeyance.environments.builds import both_ends, supplied_builds
from abeyance.environments.component import Component
from abeyance.settings import Setting, Settings, whole_builds

_HARNESS = Path(paths.__file__).parent


@dataclass(frozen=True)
class Inputs:
    digest: str
    #: What can change with no sign of it here. With any, no two digests are the same.
    unsettled: list[str]


def inputs(cell: Cell) -> Inputs:
    """Raises SetupError."""
    settings = cell.settings
    builds = supplied_builds(settings)
    unsettled = list(dict.fromkeys(_unsettled(settings, builds)))
    ours = [_HARNESS, paths.CLUSTERS, paths.SUITES / cell.suite, paths.FIXTURES]
    facts = [
        settings.arguments(without=("out",)),
        [_contents(each) for each in (*ours, *_named_files(settings))],
        [each.info.digest for each in builds],
        _imported_by(settings.extension) if settings.extension else None,
        secrets.token_hex() if unsettled else None,
    ]
    return Inputs(hashlib.sha256(repr(facts).encode()).hexdigest(), unsettled)


def _contents(place: Path) -> list[tuple[str, str]]:
    files = sorted(place.rglob("*")) if place.is_dir() else [place]
    kept = (each for each in files if each.is_file() and "__pycache__" not in each.parts)
    return [(str(each.relative_to(place)), cache.digest(each)) for each in kept]


def _values(settings: Settings) -> Iterator[tuple[str, str]]:
    for each in both_ends(settings):
        yield from each.use.items()
    yield from ((name, value) for name in ("node_image", "pod_image") if (value := getattr(settings, name)))


def _named_files(settings: Settings) -> Iterator[Path]:
    declared = (each.of(settings) for each in registry.of(Setting).values() if each.takes is Path)
    named = (settings.topology, *declared, settings.extension, settings.preload)
    yield from (each.expanduser() for each in named if each)
    for key, value in _values(settings):
        if _is_file(value) and not key.endswith("token-file"):
            yield Path(value).expanduser()
    for name in registry.of(Component):
        if checkout := Source.parse(name, settings.use).checkout:
            yield from sorted(checkout.glob("bin/kubectl-*"))  # Scenarios run these, and no package holds them.


def _imported_by(extension: Path) -> object:
    """What it may import: its neighbours, all that is loaded from outside Python's folders, and installed packages."""
    installed = [_HARNESS, *(Path(sysconfig.get_path(each)) for each in ("stdlib", "purelib", "platlib", "scripts"))]
    loaded = {Path(file) for each in list(sys.modules.values()) if (file := getattr(each, "__file__", None))}
    own = sorted(each for each in loaded if not any(each.is_relative_to(folder) for folder in installed))
    return cache.digest(*own, *sorted(extension.parent.glob("*.py"))), sorted(
        (each.name, each.version) for each in distributions()
    )


def _unsettled(settings: Settings, builds: list[Package]) -> Iterator[str]:
    if backend_named(settings.backend).borrowed:
        yield "the cluster"
    images = [value for key, value in _values(settings) if key.endswith("image")]
    images += [choice.source for each in builds for choice in each.images.values() if not choice.pinned]
    yield from (f"the image {each}" for each in images if "@" not in each and not _is_file(each))
    for key, value in _values(settings):
        if key.endswith(".url"):
            yield f"what answers as {key}"
        elif key in whole_builds():
            yield f"an image that {value} names"


def _is_file(value: str) -> bool:
    return os.path.isfile(os.path.expanduser(value))  # noqa: PTH111, PTH113 - pathlib's raise for a long URL.
