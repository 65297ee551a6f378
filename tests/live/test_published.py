"""`--published`, against a registry and a file server on loopback that hold the pinned programs."""

import json
import os
import shutil
from pathlib import Path

import pytest
from images.samples import digest, file, oci_image, tar
from images.servers import docker_registry, push, scripted

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.oci import host_architecture

pytestmark = [pytest.mark.live, pytest.mark.skipif(not shutil.which("docker-registry"), reason="needs docker-registry")]

PINNED = Artifacts({}, print)
PLATFORM = f"linux-{host_architecture()}"
IMAGES = {
    "kueue": ("registry.k8s.io", "kueue/kueue", "v0.17.8"),
    "jobset": ("registry.k8s.io", "jobset/jobset", "v0.11.1"),
    "mpi-operator": ("docker.io", "mpioperator/mpi-operator", "0.8.0"),
}


def releases():
    """Each file by its path on GitHub, under the component or the program that it is of."""

    def program(name):
        return PINNED.tool(name).read_bytes()

    def manifests(*release):
        return json.dumps({"apiVersion": "v1", "kind": "List", "items": PINNED.tool_manifests(*release)}).encode()

    overlay = "manifests/overlays/standalone"
    mpi = tar(
        file(f"mpi-operator-0.8.0/{overlay}/all.yaml", manifests("mpi-operator", "v0.8.0", overlay)),
        file(f"mpi-operator-0.8.0/{overlay}/kustomization.yaml", b"resources: [all.yaml]"),
    )
    etcd, sigs = f"etcd-v3.6.17-{PLATFORM}", "/kubernetes-sigs/{}/releases/download/{}/{}".format
    return {
        "etcd": (f"/etcd-io/etcd/releases/download/v3.6.17/{etcd}.tar.gz", tar(file(f"{etcd}/etcd", program("etcd")))),
        "kwok": (sigs("kwok", "v0.8.0", f"kwok-{PLATFORM}"), program("kwok")),
        "kueuectl": (sigs("kueue", "v0.17.8", f"kubectl-kueue-{PLATFORM}"), program("kueuectl")),
        "kueue": (sigs("kueue", "v0.17.8", "manifests.yaml"), manifests("kueue", "v0.17.8", "config/default")),
        "jobset": (sigs("jobset", "v0.11.1", "manifests.yaml"), manifests("jobset", "v0.11.1", "config/default")),
        "mpi-operator": ("/kubeflow/mpi-operator/archive/refs/tags/v0.8.0.tar.gz", mpi),
    }


def test_nothing_is_compiled_and_the_report_has_each_digest(user, tmp_path_factory):
    files = releases()
    served = dict(files.values())
    expected = {name: {f"https://github.com{path}": digest(content)} for name, (path, content) in files.items()}
    for name in ("go", "manifests", "tools"):
        (user.cache / name).unlink()
    user.env["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if not shutil.which("go", path=each))

    with (
        docker_registry(tmp_path_factory.mktemp("registry")) as registry,
        scripted(lambda path, _: (200, {}, served[path]) if path in served else (404, {}, b"")) as server,
    ):
        for name, (host, repository, tag) in IMAGES.items():
            manifest, blobs = oci_image(tar(file("manager", PINNED.tool(name).read_bytes())), packing="")
            push(registry, repository, tag, manifest, blobs)
            expected[name][f"{host}/{repository}:{tag}"] = digest(manifest)
        mirrors = "--mirror", registry, "--file-mirror", f"http://{server}"
        ran = user.abeyance(
            "run", "published.py", "-n0", "--published", *mirrors, cwd=Path(__file__).with_name("probes")
        )

    assert ran.status == 0, ran.output
    assert not (user.cache / "go").exists()
    cluster = ran.cluster("test_job_runs")
    assert cluster["fetched"] == expected.pop("etcd") | expected.pop("kwok")
    assert {name: each["fetched"] for name, each in cluster["components"].items()} == expected
