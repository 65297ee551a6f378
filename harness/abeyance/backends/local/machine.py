"""What the local backend needs of this machine."""

import os
import platform
import shutil
from pathlib import Path

import psutil

from abeyance import paths
from abeyance.artifacts import Artifacts, cache, go
from abeyance.artifacts.artifacts import conda_entry, tool_entry
from abeyance.artifacts.pins import pins
from abeyance.backends.base import Diagnosis
from abeyance.settings import Settings

_GIB = 1024**3
#: Go's downloads and compiled packages make up most of it.
_FIRST_RUN_DISK = 7 * _GIB
_MEMORY = 2 * _GIB
_SYSTEMS = ("Linux", "Darwin")
#: The kernel settings that deny user namespaces: the value that does, and one that does not.
_DENIALS = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "10000"),
}


def diagnose(kubernetes: str, settings: Settings) -> list[Diagnosis]:
    entries = {f"Kubernetes {kubernetes}": conda_entry("kubernetes-server", kubernetes)}
    artifacts, published = Artifacts(settings.use, lambda _: None, settings), []
    for name, tool in pins().go.items():
        release = tool.chosen(artifacts.source(tool.follows or name))
        if artifacts.is_published(name, release):
            published.append(Diagnosis(f"{name} {release}", "as upstream publishes it; it is downloaded once"))
        else:
            entries[f"{name} {release}"] = tool_entry(name, release)
    entries["crane, for an operator's image"] = conda_entry("crane", pins().conda["crane"])
    cached = {subject: cache.is_whole(entry) for subject, entry in entries.items()}
    compiler = go.on_path() or "none new enough on PATH; conda-forge's is fetched if needed"
    return [
        _platform(),
        _memory(),
        user_namespaces(Path("/proc/sys")),
        _cache(cold=not settings.published and not all(list(cached.values())[:4])),
        Diagnosis("Go", "not needed" if settings.published else str(compiler)),
        *published,
        *(
            Diagnosis(name, "cached" if there else "not cached; the first run that needs it needs a network")
            for name, there in cached.items()
        ),
    ]


def _platform() -> Diagnosis:
    found = f"{platform.system()} {platform.machine()}"
    if platform.system() not in _SYSTEMS:
        return Diagnosis("platform", found, "use Linux; on Windows, WSL 2")
    if platform.system() == "Linux" and platform.libc_ver()[0] != "glibc":
        return Diagnosis("platform", f"{found} without glibc", "conda-forge's programs need a glibc distribution")
    return Diagnosis("platform", found if found == "Linux x86_64" else f"{found} (untested)")


def _memory() -> Diagnosis:
    free = psutil.virtual_memory().available
    return Diagnosis("memory", f"{free / _GIB:.1f} GiB free", "" if free >= _MEMORY else f"free {_MEMORY // _GIB} GiB")


def user_namespaces(settings: Path) -> Diagnosis:
    subject = "user namespaces, for the operators that run in a sandbox"
    if not settings.is_dir():
        return Diagnosis(subject, "only Linux has them", "run those with --backend kind")
    for name, (denies, allows) in _DENIALS.items():
        file = settings / name.replace(".", "/")
        if file.exists() and file.read_text().strip() == denies:
            return Diagnosis(subject, f"{name} is {denies}", f"sudo sysctl {name}={allows}, or use --backend kind")
    return Diagnosis(subject, "no kernel setting denies them")


def _cache(*, cold: bool) -> Diagnosis:
    folder = paths.cache()
    nearest: Path = next(each for each in (folder, *folder.parents) if each.exists())
    elsewhere = "set ABEYANCE_CACHE to another folder"
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Diagnosis("cache", f"{folder} cannot be written", elsewhere)
    free, needed = shutil.disk_usage(nearest).free, _FIRST_RUN_DISK if cold else _GIB
    remedy = "" if free >= needed else f"free {needed // _GIB} GiB there, or {elsewhere}"
    return Diagnosis("cache", f"{folder}, {free / _GIB:.0f} GiB free", remedy)
