"""Docker or Podman, through its command line."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abeyance import timeouts
from abeyance.artifacts import commands
from abeyance.artifacts.images import oci
from abeyance.errors import SetupError

#: kind's own variable for choosing an engine.
PROVIDER = "KIND_EXPERIMENTAL_PROVIDER"
_START = {
    "docker": "start Docker (`systemctl start docker`, or Docker Desktop) and check that `docker ps` works for you",
    "podman": "check that `podman ps` works for you (on macOS, after `podman machine start`)",
}
_CLUSTER_LABEL = "io.x-k8s.kind.cluster"
_TRANSFER = 1800.0
_SNAPSHOTTER = re.compile(r"""^\s*snapshotter\s*=\s*["']([\w.-]+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class Engine:
    name: str

    @classmethod
    def find(cls) -> "Engine":
        """The first that answers. Raises SetupError."""
        chosen = os.environ.get(PROVIDER)
        if chosen and chosen not in _START:
            raise SetupError(
                f"{PROVIDER} is {chosen}, which Abeyance cannot drive", remedy="set it to docker or podman"
            )
        names = [chosen] if chosen else list(_START)
        failures = []
        for name in filter(shutil.which, names):
            try:
                cls(name).run(f"reach {name}", "ps", "--quiet", remedy=_START[name], timeout=timeouts.REQUEST)
            except SetupError as error:
                failures.append(error)
            else:
                return cls(name)
        absent = f"kind needs {' or '.join(names)}, and PATH has none"
        raise failures[0] if failures else SetupError(absent, remedy="install one, or use --backend local")

    def run(self, what: str, *words: str | Path, timeout: float = timeouts.STARTUP, **options: Any) -> str:
        """Its output. `options` are those of `commands.run`."""
        return commands.run(what, [self.name, *words], shown=4, timeout=timeout, **options)

    def on_node(self, node: str, *command: str) -> str:
        return self.run(f"run {command[0]} on node {node}", "exec", node, *command)

    def nodes(self, cluster: str) -> list[str]:
        """The control plane first."""
        words = "ps", "--all", f"--filter=label={_CLUSTER_LABEL}={cluster}", "--format={{.Names}}"
        return sorted(self.run(f"list the nodes of {cluster}", *words).split())

    def remove(self, node: str) -> None:
        at_once = ("--time=0",) if self.name == "podman" else ()
        self.run(f"remove node {node}", "rm", "--force", "--volumes", *at_once, node)

    def image_id(self, image: str) -> str | None:
        """None if the engine does not have it."""
        try:
            answer = self.run(f"inspect {image}", "image", "inspect", "--format={{.Id}}", image)
        except SetupError:
            return None
        return f"sha256:{answer.strip().removeprefix('sha256:')}"

    def pull(self, image: str, remedy: str) -> None:
        self.run(f"pull {image}", "pull", "--quiet", image, remedy=remedy, timeout=_TRANSFER)

    def load(self, archive: Path) -> None:
        self.run(f"load {archive}", "load", "--input", archive, timeout=_TRANSFER)

    def save(self, image: str, archive: Path) -> None:
        archive.unlink(missing_ok=True)
        self.run(f"save {image}", "save", "--output", archive, image, timeout=_TRANSFER)

    def import_on_node(self, node: str, archive: Path) -> None:
        """Unlike `kind load`, this accepts an archive that lists other platforms without holding them."""
        named = _SNAPSHOTTER.search(self.on_node(node, "cat", "/etc/containerd/config.toml"))
        flags = f"--snapshotter={named[1] if named else 'overlayfs'}"
        # Without --local, containerd 2 unpacks only for its default snapshotter. 1.6 has no such flag.
        if "--local" in self.on_node(node, "ctr", "images", "import", "--help"):
            flags += f" --local --platform=linux/{oci.host_architecture()}"  # Else amd64 asks for 386 too.
        unpack = f"gzip -dcf | ctr --namespace=k8s.io images import {flags} -"
        words = "exec", "--interactive", node, "sh", "-c", unpack
        self.run(f"load {archive} into node {node}", *words, stdin=archive, timeout=_TRANSFER)
