"""Installing pinned Go tools. The go command checks every module against the pin's go.sum."""

import json
import os
import re
import shutil
import time
from pathlib import Path

from platformdirs import user_config_path

from abeyance import paths
from abeyance.artifacts import commands
from abeyance.artifacts.pins import GoTool
from abeyance.errors import SetupError
from abeyance.locks import Progress

#: The `go` line of the modules in clusters/tools/.
_OLDEST = (1, 26)
#: Each saves CPU: no debugging data, though panics still name their lines; one thread for a package, since packages
#: are compiled side by side; and inlining only in the standard library, where much of a controller's time goes.
_COMPILING = ("-gcflags=all=-dwarf=false -c=1 -l", "-gcflags=std=-dwarf=false -c=1")
_FLAGS = ("-trimpath", "-buildvcs=false", *_COMPILING, "-ldflags=-s -w")
_PROGRESS_EVERY = 10.0


def on_path() -> Path | None:
    """The `go` on PATH, if it is new enough."""
    found = shutil.which("go")
    try:
        output = commands.run("ask Go its version", [found, "env", "GOVERSION"], env=_env()) if found else ""
    except SetupError:
        return None
    version = tuple(map(int, re.findall(r"\d+", output)[:2]))
    return Path(found) if found and version >= _OLDEST else None


def build(go: Path, tool: GoTool, version: str, output: Path, progress: Progress) -> None:
    name, directory = f"{output.name} {version}", tool.directory(version)
    package = f"{tool.module}/{tool.package}".rstrip("/")
    progress(f"downloading the Go modules of {name}")
    listed = commands.run(f"download {name}", [go, "list", "-deps", package], cwd=directory, env=_env())
    total, compiled, told = len(listed.splitlines()), 0, time.monotonic()
    progress(f"building {name}, once")

    def count(_: str) -> None:
        nonlocal compiled, told
        compiled += 1
        if time.monotonic() - told > _PROGRESS_EVERY:
            told = time.monotonic()
            progress(f"building {name}: {compiled} of at most {total} packages")

    commands.follow(
        f"build {name}", [go, "build", "-v", *_FLAGS, "-o", output, package], count, cwd=directory, env=_env()
    )


def source(go: Path, tool: GoTool, version: str) -> Path:
    """The folder of the module's own files."""
    command = [str(go), "mod", "download", "-json", tool.module]
    answer = commands.run(f"download {tool.module} {version}", command, cwd=tool.directory(version), env=_env())
    return Path(json.loads(answer)["Dir"])


def _env() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in ("GOROOT", "GOOS", "GOARCH")}
    return inherited | {
        "CGO_ENABLED": "0",
        "GOTOOLCHAIN": "local",
        "GOWORK": "off",
        "GOGC": "off",  # The compiler otherwise spends a quarter of its time collecting garbage.
        "GOMEMLIMIT": "1500MiB",
        "GOFLAGS": "-mod=readonly -modcacherw",  # Writable, so that the cache can simply be deleted.
        "GOMODCACHE": str(paths.cache() / "go" / "modules"),
        "GOCACHE": str(paths.cache() / "go" / "build"),
        # Go writes its usage counters into the configuration folder. The user's own `go env -w` still applies.
        "XDG_CONFIG_HOME": str(paths.cache() / "go" / "config"),
        "GOENV": os.environ.get("GOENV") or str(user_config_path("go") / "env"),
    }
