"""The versions in clusters/pins.yaml."""

import platform
import re
from functools import cache
from pathlib import Path

from packaging.version import Version
from pydantic import Field

from abeyance.artifacts.images.oci import host_architecture
from abeyance.artifacts.sources import Source
from abeyance.errors import SetupError
from abeyance.files import Model, read_yaml
from abeyance.paths import CLUSTERS

_PUBLISHED = re.compile(r"v\d+\.\d+\.\d+(-(alpha|beta|rc)\.?\d+)?")


class GoTool(Model):
    module: str
    package: str = ""
    #: The component whose release it takes, if not its own.
    follows: str = ""
    versions: dict[str, str]
    #: The address of what a release publishes for a folder of its source, or for its `program` if no image has that.
    assets: dict[str, str] = Field(default={})
    #: The module's folder in its repository, and so in a release's archive.
    within: str = ""
    #: The folders of its manifests that fetch another component. They are left out.
    bundled: tuple[str, ...] = ()
    #: The first release that has the API which we drive.
    oldest: str = ""

    @property
    def default(self) -> str:
        return next(iter(self.versions))

    def chosen(self, *sources: Source) -> str:
        """The first release that is named, or that is pinned and stated as a build's version; or else the default."""
        named = (each.release or (each.version if each.version in self.versions else "") for each in sources)
        return next(filter(None, named), self.default)

    def refusal(self, version: str) -> str | None:
        """Why no release of this name can be driven, if that can be told from the name."""
        if version in self.versions:
            return None
        if not _PUBLISHED.fullmatch(version):
            return f"not the name of a release, such as {self.default}"
        if self.oldest and Version(version).release < Version(self.oldest).release:
            return f"it lacks the API version that Abeyance drives; the oldest release that has it is {self.oldest}"
        return None

    def address(self, part: str, version: str) -> str:
        """Raises SetupError."""
        if part not in self.assets:
            raise SetupError(f"no published {part} of {self.module} is known; supply your own with --use")
        system, architecture = platform.system().lower(), host_architecture()
        return self.assets[part].format(release=version, number=version[1:], os=system, arch=architecture)

    def directory(self, version: str) -> Path:
        """The Go module that pins `version`."""
        return CLUSTERS / "tools" / self.versions[version]


class Published(Model):
    default: str = ""
    archives: str
    images: dict[str, str] = Field(default={})


class Pins(Model):
    published: dict[str, Published]
    conda: dict[str, str]
    go: dict[str, GoTool]


@cache
def pins() -> Pins:
    return read_yaml(CLUSTERS / "pins.yaml", Pins)
