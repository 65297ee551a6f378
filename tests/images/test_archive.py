import gzip
import json

import pytest

from abeyance.artifacts.images.archive import read_archive, read_image
from abeyance.errors import InputError

from .samples import config, descriptor, digest, docker_save, file, oci_image, oci_index, tar

LAYER = tar(file("manager", b"program"))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_docker_save(tmp_path, compress):
    path = docker_save(tmp_path / "image", LAYER)
    path.write_bytes(compress(path.read_bytes()))

    [image] = read_archive(path)
    assert image.names == ("docker.io/library/operator:1",)
    assert image.digest == digest(config(LAYER))
    assert image.config["config"]["Entrypoint"] == ["/manager"]


def test_oci_layout_with_some_of_its_platforms(tmp_path):
    images = {architecture: oci_image(LAYER, architecture) for architecture in ("amd64", "arm64", "s390x")}
    index = oci_index({architecture: manifest for architecture, (manifest, _) in images.items()})
    blobs = [index, images["amd64"][0], *images["amd64"][1], images["arm64"][0], *images["arm64"][1]]
    top = descriptor(index, "index.v1+json") | {"annotations": {"org.opencontainers.image.ref.name": "a.test/b:1"}}
    path = tmp_path / "image.tar"
    path.write_bytes(
        tar(
            file("./index.json", json.dumps({"manifests": [top]}).encode()),
            *(file(f"./blobs/sha256/{digest(blob)[7:]}", blob) for blob in blobs),
        )
    )

    assert [image.platform for image in read_archive(path)] == ["linux/amd64", "linux/arm64"]
    assert read_image(path, architecture="arm64").names == ("a.test/b:1",)
    with pytest.raises(InputError, match="exactly one image for linux/s390x"):
        read_image(path, architecture="s390x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text", "not a whole tar file"),
        (gzip.compress(LAYER)[:40], "not a whole tar file"),
        (LAYER, "holds no image"),
        (tar(file("manifest.json", b"[1]")), "malformed"),
        (tar(file("manifest.json", b'[{"Config": "c", "Layers": ["gone"]}]')), "lacks gone"),
    ],
    ids=["text", "truncated", "plain-tar", "malformed", "incomplete"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "image").write_bytes(content)
    with pytest.raises(InputError, match=f"{message}.*docker save"):
        read_archive(tmp_path / "image")
