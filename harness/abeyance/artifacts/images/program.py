"""What a program needs in order to run in an image that holds nothing else."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from abeyance import timeouts
from abeyance.errors import InputError

_NOT_ELF = {
    b"\xcf\xfa\xed\xfe": "a macOS program (Mach-O)",
    b"\xce\xfa\xed\xfe": "a macOS program (Mach-O)",
    b"\xca\xfe\xba\xbe": "a universal macOS program (Mach-O)",
    b"MZ": "a Windows program (PE)",
    b"#!": "a script",
}
#: Where Go's name is not ELF's in lower case.
_GO_NAMES = {
    "sysv": "linux",
    "x86_64": "amd64",
    "aarch64": "arm64",
    "ppc64": "ppc64le",
    "s390": "s390x",
    "riscv": "riscv64",
}


@dataclass(frozen=True)
class Linkage:
    """Empty for a statically linked program."""

    loader: Path | None = None
    #: By the name that the loader asks for.
    libraries: dict[str, Path] = field(default_factory=dict)


def linkage(program: Path, architecture: str) -> Linkage:
    """Raises InputError unless `program` is for Linux on `architecture` and this machine has all that it loads."""
    from elftools.common.exceptions import ELFError  # Deferred, as below: only kind needs it.

    remedy = f"build it with CGO_ENABLED=0 GOOS=linux GOARCH={architecture}"
    try:
        with program.open("rb") as file:
            found, loader = _describe(file)
    except OSError as error:
        raise InputError(f"{program}: {error.strerror}") from None
    except (ELFError, ValueError):
        raise InputError(f"{program} is cut short or damaged; build it again") from None
    if found != f"a program for linux/{architecture}":
        raise InputError(f"{program} is {found}, and the nodes run linux/{architecture}; {remedy}")
    try:
        return Linkage(loader, _libraries(program, loader)) if loader else Linkage()
    except LookupError as error:
        raise InputError(f"{program} is dynamically linked, and {error}; {remedy}") from None


def _describe(file: IO[bytes]) -> tuple[str, Path | None]:
    """What it is, and its loader."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import InterpSegment

    if (header := file.read(4)) != b"\x7fELF":
        return next((name for magic, name in _NOT_ELF.items() if header.startswith(magic)), "not a program"), None
    elf = ELFFile(file)
    names = (str(each).split("_", 1)[-1].lower() for each in (elf["e_ident"]["EI_OSABI"], elf["e_machine"]))
    loaders = (Path(each.get_interp_name()) for each in elf.iter_segments() if isinstance(each, InterpSegment))
    return f"a program for {'/'.join(_GO_NAMES.get(each, each) for each in names)}", next(loaders, None)


def _libraries(program: Path, loader: Path) -> dict[str, Path]:
    if not loader.is_file():
        raise LookupError(f"its loader {loader} is not on this machine")
    try:
        listing = subprocess.run(["ldd", program.resolve()], capture_output=True, text=True, timeout=timeouts.REQUEST)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LookupError(f"ldd could not list its libraries ({error})") from None
    if missing := re.findall(r"(\S+) => not found", listing.stdout):
        raise LookupError(f"this machine lacks {', '.join(missing)}")
    if listing.returncode or listing.stderr:
        raise LookupError(f"ldd says: {(listing.stderr or listing.stdout).strip()}")
    found = re.findall(r"^\s*([^/\s]+) => (.+) \(0x", listing.stdout, re.MULTILINE)
    return {name: Path(path) for name, path in found}
