"""What a component is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

from abeyance.backends import Need, Package, backend
from abeyance.errors import InputError
from abeyance.history import Obj
from abeyance.recorder import Watched
from abeyance.scrub import scrub
from abeyance.supply import Source, Supply
from abeyance.supply.pins import pins
from abeyance.supply.sources import same_release


@dataclass(frozen=True)
class Component(ABC):
    """A system with its configuration. It is a hashable value: scenarios that declare equal ones share an install."""

    name: ClassVar[str]
    #: Its kinds that go into histories.
    watches: ClassVar[tuple[Watched, ...]]
    #: The parts that `--use` takes for it, besides those of every component.
    parts: ClassVar[tuple[str, ...]] = ()
    #: What judging reads, and so stays readable in histories: fields, kinds, parameters, annotations or their domains.
    readable: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def unpack(cls, obj: Obj) -> Obj:
        """Any recorded object, with what this component compresses in it laid open."""
        return obj

    @classmethod
    @abstractmethod
    def check(cls, source: Source) -> None:
        """Raise InputError if `source` cannot be this component. Fetches nothing."""

    @abstractmethod
    def package(self, supply: Supply) -> Package:
        """Fetch it and configure its manifests. Raises SetupError or InputError."""

    def as_asked(self, supply: Supply) -> Package:
        """Its package. Unless both come from one release, its source names the program and the manifests."""
        package, given, release = self.package(supply), self.given_manifests(supply), self.release(supply)
        package = replace(package, supplied=self.is_supplied(supply.source(self.name)))
        replaced = any(choice.programs or choice.source != name for name, choice in package.images.items())
        # Where the manifests name every image, they say it all until one is replaced.
        mixed = replaced if package.images else given or (release and package.supplied)
        if not (package.info.source and mixed):
            return package
        manifests = f"supplied manifests ({scrub(given)})" if given else f"{release}'s manifests"
        return replace(package, info=replace(package.info, source=f"{package.info.source} with {manifests}"))

    @classmethod
    def is_supplied(cls, source: Source) -> bool:
        """Whether its program is the user's, or one of them is."""
        pin = pins().published.get(cls.name)
        named_by_manifests = bool(pin and not pin.images and source.manifests)
        replaced = any(part.endswith("-image") or f"{part}-image" in cls.parts for part in source.extra)
        return source.supplied or named_by_manifests or replaced

    @classmethod
    def given_manifests(cls, supply: Supply) -> str | None:
        """Where its manifests are, in the user's words; None if they are a release's."""
        source = supply.source(cls.name)
        return source.manifests or (supply.use[cls.name] if source.checkout else None)

    @classmethod
    def release(cls, supply: Supply) -> str | None:
        """The release that gives whatever the user does not; None for a component that has no releases."""
        pin = pins().go.get(cls.name) or pins().published.get(cls.name)
        return supply.source(cls.name).release or (f"v{pin.default.removeprefix('v')}" if pin else None)

    @classmethod
    def has_release(cls, version: str) -> bool:
        """Whether `--use NAME=VERSION` can be had."""
        return version in pins().go[cls.name].versions if cls.name in pins().go else version != "main"

    @classmethod
    def check_version(cls, supply: Supply) -> None:
        """Raise InputError if the version to expect is not that of the release which would run. Fetches nothing."""
        name, source, release = cls.name, supply.source(cls.name), cls.release(supply)
        if not (source.version and release) or same_release(source.version, release):
            return
        supplied = cls.is_supplied(source)
        if supplied and cls.given_manifests(supply):
            return
        remedies = [f"--use {name}={source.version}"] * cls.has_release(source.version)
        if supplied:
            remedies.append(f"the build's own manifests with --use {name}.manifests=PLACE")
            cause = f"the supplied build would run with {release}'s manifests"
        else:
            remedies.append(f"a build and its manifests with --use {name}.binary=FILE and {name}.manifests=PLACE")
            cause = f"no build is supplied, so release {release} would run"
        raise InputError(f"--use {name}.version={source.version}: {cause}; give {', or '.join(remedies)}")


def runs_image(source: Source, supply: Supply) -> bool:
    """Whether the user's image is what runs. Beside a program, it is so wherever there are containers."""
    return bool(source.image) and (not source.binary or Need.CONTAINERS in backend(supply.settings.backend).offers)
