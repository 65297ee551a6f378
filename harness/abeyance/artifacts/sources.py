"""What `--use` says about one component."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from abeyance.errors import InputError
from abeyance.settings import RELEASE

PARTS = ("binary", "image", "manifests", "version")


@dataclass(frozen=True)
class Source:
    """Each part is None where the pinned default stands."""

    release: str | None = None
    checkout: Path | None = None
    binary: Path | None = None
    image: str | None = None
    manifests: str | None = None
    #: What to expect of a supplied build. "main" is later than every release, and has the defects known there.
    version: str | None = None
    #: The parts that only this component has.
    extra: Mapping[str, str] = field(default_factory=dict)
    #: The option that gave it, for messages.
    option: str = field(default="--use", compare=False)

    @property
    def supplied(self) -> bool:
        """Whether the program is the user's and not a release."""
        return bool(self.checkout or self.binary or self.image)

    @classmethod
    def parse(cls, component: str, use: Mapping[str, str], option: str = "--use") -> "Source":
        """Raises InputError for a path that is not there or a version that is not one."""
        whole = use.get(component)
        binary, image, manifests, version = (use.get(f"{component}.{part}") for part in PARTS)
        release = whole if whole and RELEASE.fullmatch(whole) else None
        checkout = Path(whole).expanduser().absolute() if whole and not release else None
        if checkout and not checkout.is_dir():
            raise InputError(f"{option} {component}={whole}: neither a release, such as v1.2.3, nor a directory")
        program = executable(f"{component}.binary", binary, option) if binary else None
        if version and version != "main" and not RELEASE.fullmatch(version):
            raise InputError(f"{option} {component}.version={version}: not a version, such as v1.2.3 or main")
        if manifests and "://" not in manifests and not Path(manifests).expanduser().exists():
            raise InputError(f"{option} {component}.manifests={manifests}: no such file or directory")
        own = {key.partition(".")[2]: value for key, value in use.items() if key.startswith(f"{component}.")}
        extra = {part: value for part, value in own.items() if part not in PARTS}
        return cls(_with_v(release), checkout, program, image, manifests, _with_v(version), extra, option)


def executable(key: str, given: str, option: str = "--use") -> Path:
    """The program that `--use KEY=GIVEN` names. Raises InputError."""
    program = Path(given).expanduser().absolute()
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise InputError(f"{option} {key}={given}: {'not executable' if program.is_file() else 'no such file'}")
    return program


def same_release(version: str, release: str) -> bool:
    """A suffix, as in v1.2.3-patched, names a build of that release; v1.2 is v1.2.0."""
    numbers = ([*each.removeprefix("v").partition("-")[0].split("."), "0"][:3] for each in (version, release))
    return next(numbers) == next(numbers)


def _with_v(version: str | None) -> str | None:
    return f"v{version}" if version and version[0].isdigit() else version
