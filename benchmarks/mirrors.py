"""A registry and a file server on loopback that hold the pinned builds under upstream's names."""

import gzip
import io
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

from abeyance.artifacts import Artifacts
from abeyance.artifacts.pins import pins

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from images.samples import file, oci_image, tar
from images.servers import docker_registry, push, scripted


@contextmanager
def published() -> Iterator[list[str]]:
    """Yields the options with which a run of `kueue` compiles nothing. It needs `docker-registry`."""
    pinned, tools = Artifacts({}, print), pins().go
    etcd, kwok, kueue = (pinned.tool(each).read_bytes() for each in ("etcd", "kwok", "kueue"))
    manifests = pinned.tool_manifests("kueue", release := tools["kueue"].default, "config/default")
    files = {
        ("etcd", "program"): gzip.compress(tar(file("release/etcd", etcd)), 6),
        ("kwok", "program"): kwok,
        ("kueue", "config/default"): _as_yaml(manifests),
    }
    served = {
        tools[name].address(part, tools[name].default).removeprefix("https://github.com"): content
        for (name, part), content in files.items()
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        docker_registry(Path(folder)) as registry,
        scripted(lambda path, _: (200, {}, served[path])) as server,
    ):
        push(registry, "kueue/kueue", release, *oci_image(tar(file("manager", kueue))))
        yield ["--published", f"--mirror={registry}", f"--file-mirror=http://{server}"]


def _as_yaml(objects: list[dict[str, object]]) -> bytes:
    """As upstream publishes them, which is slower to read than JSON."""
    yaml, text = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.default_flow_style = False
    yaml.dump_all(objects, text)
    return text.getvalue()
