"""What a program needs in order to run in an image that holds nothing else."""

import re
import struct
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
_SYSTEMS = {0: "linux", 2: "netbsd", 3: "linux", 6: "solaris", 9: "freebsd", 12: "openbsd"}
_MACHINES = {3: "386", 21: "ppc64le", 22: "s390x", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
_PT_INTERP = 3


@dataclass(frozen=True)
class Linkage:
    """Empty for a statically linked program."""

    loader: Path | None = None
    #: By the name that the loader asks for.
    libraries: dict[str, Path] = field(default_factory=dict)


def linkage(program: Path, architecture: str) -> Linkage:
    """Raises InputError unless `program` is for Linux on `architecture` and this machine has all that it loads."""
    remedy = f"build it with CGO_ENABLED=0 GOOS=linux GOARCH={architecture}"
    try:
        with program.open("rb") as file:
            header = file.read(64)
            found = _describe(header)
            if found != f"a program for linux/{architecture}":
                raise InputError(f"{program} is {found}, and the nodes run linux/{architecture}; {remedy}")
            loader = _loader(file, header)
    except OSError as error:
        raise InputError(f"{program}: {error.strerror}") from None
    except (struct.error, ValueError):
        raise InputError(f"{program} is cut short or damaged; build it again") from None
    if loader is None:
        return Linkage()
    try:
        return Linkage(loader, _libraries(program, loader))
    except LookupError as error:
        raise InputError(f"{program} is dynamically linked, and {error}; {remedy}") from None


def _describe(header: bytes) -> str:
    if not header.startswith(b"\x7fELF"):
        return next((name for magic, name in _NOT_ELF.items() if header.startswith(magic)), "not a program")
    system, machine = struct.unpack_from(f"{_byte_order(header)}7xB10xH", header)
    return f"a program for {_SYSTEMS.get(system, 'unknown')}/{_MACHINES.get(machine, 'unknown')}"


def _byte_order(header: bytes) -> str:
    return ">" if header[5:6] == b"\x02" else "<"


def _loader(file: IO[bytes], header: bytes) -> Path | None:
    """Reads 64-bit ELF, since every node is 64-bit."""
    order = _byte_order(header)
    table, entry_size, entries = struct.unpack_from(f"{order}32xQ14xHH", header)
    for index in range(entries):
        file.seek(table + index * entry_size)
        kind, offset, size = struct.unpack(f"{order}I4xQ16xQ", file.read(40))
        if kind == _PT_INTERP:
            file.seek(offset)
            return Path(file.read(min(size, 4096)).rstrip(b"\0").decode())
    return None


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
