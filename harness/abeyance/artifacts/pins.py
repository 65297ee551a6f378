"""The versions in clusters/pins.yaml."""

from functools import cache
from pathlib import Path

from pydantic import Field

from abeyance.errors import InputError
from abeyance.files import Model, read_yaml
from abeyance.paths import CLUSTERS


class GoTool(Model):
    module: str
    package: str = ""
    #: The component whose release it takes, if not its own.
    follows: str = ""
    versions: dict[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.versions))

    def nearest(self, *wanted: str | None) -> str:
        """The first of these that is pinned, or else the default."""
        return next((each for each in wanted if each and each in self.versions), self.default)

    def directory(self, version: str) -> Path:
        """The Go module that pins `version`."""
        if version not in self.versions:
            choices = f"choose from {', '.join(self.versions)}, or supply a build of it"
            raise InputError(f"unknown release of {self.module} {version!r}; {choices}")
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
