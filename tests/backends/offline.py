"""Images and a mirror for real kind, inside a network namespace with no route out."""

import json
import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.archive import read_image
from abeyance.artifacts.images.pack import pack_program
from abeyance.artifacts.images.reference import parse_reference
from abeyance.artifacts.pins import pins
from abeyance.waiting import poll

PROBES = Path(__file__).with_name("probes")
ARTIFACTS = Artifacts({}, print)
KUEUE_VERSION = pins().go["kueue"].default
KUEUE_IMAGE = f"registry.k8s.io/kueue/kueue:{KUEUE_VERSION}"
#: An address of the namespace's own that nodes can reach too.
_MIRROR = ("10.99.0.1", 5000)


@dataclass(frozen=True)
class Offline:
    folder: Path

    @property
    def node_archive(self):
        return next(self.folder.glob("node-*.tar"))

    @property
    def busybox(self):
        return self.folder / "images" / "busybox.tar"

    def node_image(self):
        image = read_image(self.node_archive)
        if subprocess.run(["podman", "image", "exists", image.names[0]]).returncode:
            sh("podman", "load", "--input", self.node_archive)
        return image.names[0]


def sh(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def containers():
    return set(sh("podman", "ps", "--all", "--format={{.Names}}").split())


def kueue_archive(folder, name=KUEUE_IMAGE):
    return pack_program(ARTIFACTS.tool("kueue"), folder / "kueue.tar", name=name, path="/manager").archive


class Mirror:
    def __init__(self, log):
        self.address, self.log = "{}:{}".format(*_MIRROR), log
        self.url = f"http://{self.address}"

    def push(self, source, name):
        """`source` is an archive, or an image of the engine's."""
        reference = parse_reference(name)
        origin = f"docker-archive:{source}" if isinstance(source, Path) else source
        target = f"docker://{self.address}/{reference.repository}:{reference.tag}"
        image = sh("podman", "pull", "--quiet", origin).split()[-1] if origin != source else source
        sh("podman", "push", "--quiet", "--tls-verify=false", image, target)
        if origin != source:
            sh("podman", "rmi", "--force", image)


@contextmanager
def mirror(folder):
    """Debian's docker-registry."""
    sh("ip", "address", "replace", f"{_MIRROR[0]}/32", "dev", "lo")
    served = Mirror(folder / "log")
    storage = {"filesystem": {"rootdirectory": str(folder)}}
    (folder / "config.yml").write_text(
        json.dumps({"version": "0.1", "storage": storage, "http": {"addr": served.address}})
    )

    def listening():
        with suppress(OSError), socket.create_connection(_MIRROR):
            return True

    command = ["docker-registry", "serve", folder / "config.yml"]
    with served.log.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            poll("the mirror", listening)
            yield served
        finally:
            process.kill()
