"""What a component is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from abeyance import registry
from abeyance.artifacts import Artifacts, Source, tally
from abeyance.artifacts.pins import pins
from abeyance.artifacts.sources import same_release
from abeyance.backends import Need, Package, backend_named
from abeyance.errors import InputError
from abeyance.history import Obj
from abeyance.judge.job_kind import JobKind
from abeyance.recorder import Watched
from abeyance.recorder.redactor import Redactor
from abeyance.scrub import scrub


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
    def package(self, artifacts: Artifacts) -> Package:
        """Fetch it and configure its manifests. Raises SetupError or InputError."""

    def require(self, config: Obj, relied_on: Sequence[Obj]) -> None:  # noqa: B027
        """Raise NotRun if a scenario with these `relies_on` marks cannot be judged under `config`."""

    def for_kinds(self, kinds: Sequence[JobKind]) -> "Component":
        """Itself, configured as it must be to work with these kinds of job too."""
        return self

    def as_asked(self, artifacts: Artifacts) -> Package:
        """Its package. Unless both come from one release, its source names the program and the manifests."""
        with tally() as files:
            package = self.package(artifacts).having(files)
        given, release = self.given_manifests(artifacts), self.release(artifacts)
        package = replace(package, supplied=self.is_supplied(artifacts.source(self.name)))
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
    def given_manifests(cls, artifacts: Artifacts) -> str | None:
        """Where its manifests are, in the user's words; None if they are a release's."""
        source = artifacts.source(cls.name)
        return source.manifests or (artifacts.use[cls.name] if source.checkout else None)

    @classmethod
    def release(cls, artifacts: Artifacts) -> str | None:
        """The release that gives whatever the user does not; None for a component that has no releases."""
        pin = pins().go.get(cls.name) or pins().published.get(cls.name)
        return artifacts.source(cls.name).release or (f"v{pin.default.removeprefix('v')}" if pin else None)

    @classmethod
    def has_release(cls, version: str) -> bool:
        """Whether `--use NAME=VERSION` can be had."""
        return not pins().go[cls.name].refusal(version) if cls.name in pins().go else version != "main"

    @classmethod
    def check_version(cls, artifacts: Artifacts) -> None:
        """Raise InputError if the version to expect is not that of the release which would run. Fetches nothing."""
        name, source, release = cls.name, artifacts.source(cls.name), cls.release(artifacts)
        if not (source.version and release) or same_release(source.version, release):
            return
        option, supplied = source.option, cls.is_supplied(source)
        if supplied and cls.given_manifests(artifacts):
            return
        remedies = [f"{option} {name}={source.version}"] * cls.has_release(source.version)
        if supplied:
            remedies.append(f"the build's own manifests with {option} {name}.manifests=PLACE")
            cause = f"the supplied build would run with {release}'s manifests"
        else:
            remedies.append(f"a build and its manifests with {option} {name}.binary=FILE and {name}.manifests=PLACE")
            cause = f"no build is supplied, so release {release} would run"
        raise InputError(f"{option} {name}.version={source.version}: {cause}; give {', or '.join(remedies)}")


def runs_image(source: Source, artifacts: Artifacts) -> bool:
    """Whether the user's image is what runs. Beside a program, it is so wherever there are containers."""
    return bool(source.image) and (
        not source.binary or Need.CONTAINERS in backend_named(artifacts.settings.backend).offers
    )


def redactor(*, key: bytes | None = None, clusters: Path | None = None) -> Redactor:
    """One that keeps what any component reads."""
    components = registry.of(Component).values()
    also = [name for each in components for name in each.readable]
    return Redactor(also, [each.unpack for each in components], key=key, clusters=clusters)
