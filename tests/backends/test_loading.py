"""Which images kind's nodes are given, and how. The engine and ctr are stand-ins."""

import os

import pytest
from images.samples import docker_save, file, tar

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images import oci
from abeyance.artifacts.images.archive import read_image
from abeyance.backends.kind.engine import Engine
from abeyance.backends.kind.images import Images
from abeyance.errors import SetupError
from abeyance.settings import Settings
from abeyance.systems.kubeflow.install import MPIOperator, TrainingOperator


@pytest.mark.parametrize("snapshotter", ["overlayfs", "fuse-overlayfs", "native", "zfs"])
@pytest.mark.parametrize("has_local", [True, False], ids=["containerd-2", "containerd-1.6"])
def test_image_is_unpacked_for_the_nodes_snapshotter(tmp_path, monkeypatch, snapshotter, has_local):
    programs = {
        "engine": f"""case $3 in
            cat) echo '  snapshotter = "{snapshotter}"' ;;
            ctr) echo '--snapshotter {"--local" * has_local}' ;;
            *) shift 3; exec "$@" ;;
        esac""",
        "ctr": f'cat > /dev/null; echo "$@" > {tmp_path}/asked',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (tmp_path / "image.tar").write_text("image")
    Engine("engine").import_on_node("node", tmp_path / "image.tar")
    local = {"--local", f"--platform=linux/{oci.host_architecture()}"} if has_local else set()
    assert set((tmp_path / "asked").read_text().split()[3:-1]) == {f"--snapshotter={snapshotter}", *local}


def test_preloaded_image_for_another_processor_is_refused(tmp_path, monkeypatch):
    archive = docker_save(tmp_path / "image.tar", tar(file("a")))
    image = read_image(archive)
    settings = Settings(preload=archive, pod_image=image.names[0])
    assert Images(Engine("unused"), settings, Artifacts({}, print)).pod().digest == image.digest
    monkeypatch.setattr(oci, "host_architecture", lambda: "riscv64")
    with pytest.raises(SetupError, match=f"for {image.platform}, and the nodes are linux/riscv64"):
        Images(Engine("unused"), settings, Artifacts({}, print)).pod()


@pytest.mark.parametrize(
    ("operator", "shipped", "registry"),
    [
        (MPIOperator, "mpioperator/mpi-operator:0.8.0", "docker.io/"),
        (TrainingOperator, "ghcr.io/kubeflow/training-v1/training-operator:v1-d6eb98e", ""),
    ],
)
def test_kubeflows_images_have_the_tags_in_their_manifests(monkeypatch, operator, shipped, registry):
    def manifests(*_):
        template = {"spec": {"containers": [{"name": operator.name, "image": shipped}]}}
        return [{"kind": "Deployment", "metadata": {"name": operator.name}, "spec": {"template": template}}]

    monkeypatch.setattr(Artifacts, "tool_manifests", manifests)
    assert operator().package(Artifacts({}, print)).image == registry + shipped
    own = {f"{operator.name}.image": "example.invalid/own:v1"}
    assert operator().package(Artifacts(own, print)).image == "example.invalid/own:v1"
