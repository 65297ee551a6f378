import shutil
import socket

import pytest

from abeyance.errors import SetupError
from abeyance.supply.images import pull, unpack

from .samples import digest, file, oci_image, oci_index, tar
from .servers import docker_registry, push, scripted

IMAGES = {name: oci_image(tar(file("manager", name.encode())), name) for name in ("amd64", "arm64")}
INDEX = oci_index({name: manifest for name, (manifest, _) in IMAGES.items()})


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    if not shutil.which("docker-registry"):
        pytest.skip("needs the program docker-registry, from Debian's package of that name")
    with docker_registry(tmp_path_factory.mktemp("registry")) as host:
        for name, (manifest, blobs) in IMAGES.items():
            push(host, "team/app", name, manifest, blobs)
        push(host, "team/app", "v1", INDEX)
        yield host


@pytest.mark.parametrize("architecture", IMAGES)
def test_platform_is_chosen_from_a_list(registry, tmp_path, architecture):
    image = pull(f"{registry}/team/app:v1", tmp_path / "image.tar", architecture=architecture)
    unpack(image, tmp_path / "root")
    assert (tmp_path / "root/manager").read_text() == architecture


@pytest.mark.parametrize("scheme", ["", "http://"])
def test_image_from_a_mirror_keeps_its_name(registry, tmp_path, scheme):
    image = pull("upstream.test/team/app:v1", tmp_path / "image.tar", mirror=scheme + registry, architecture="amd64")
    assert image.names == ("upstream.test/team/app:v1",)


def test_digest_decides_over_tag(registry, tmp_path):
    name = f"{registry}/team/app"
    image = pull(f"{name}:arm64@{digest(INDEX)}", tmp_path / "image.tar", architecture="amd64")
    assert image.platform == "linux/amd64"
    assert image.names == (f"{name}:arm64", f"{name}@{digest(INDEX)}")


@pytest.mark.parametrize(
    ("tag", "scheme", "message"),
    [
        ("v2", "", "has no such image; copy it to the mirror"),
        ("v1", "", "built for linux/amd64, linux/arm64; use an image for linux/s390x"),
        ("arm64", "", "built for linux/arm64; use"),
        ("v1", "https://", "no TLS connection.*use the mirror http://"),
    ],
)
def test_failure_names_image_cause_and_remedy(registry, tmp_path, tag, scheme, message):
    name = f"upstream.test/team/app:{tag}"
    with pytest.raises(SetupError, match=f"cannot pull {name}: .*{message}"):
        pull(name, tmp_path / "image.tar", mirror=scheme + registry, architecture="s390x")


def test_registry_that_is_down(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match=r"no answer from 127\.0\.0\.1.*use a mirror"):
            pull(f"127.0.0.1:{closed.getsockname()[1]}/app", tmp_path / "image.tar")


@pytest.mark.parametrize("damaged", range(3), ids=["manifest", "config", "layer"])
def test_damaged_content_leaves_no_archive(tmp_path, damaged):
    manifest, blobs = IMAGES["amd64"]
    served = {digest(part): part + b" " * (number == damaged) for number, part in enumerate([manifest, *blobs])}
    with (
        scripted(lambda path, _: (200, {}, served[path.split("/")[-1]])) as host,
        pytest.raises(SetupError, match="does not match its digest"),
    ):
        pull(f"{host}/app@{digest(manifest)}", tmp_path / "image.tar", architecture="amd64")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("status", "message"), [(200, "not an OCI"), (429, "limits how often"), (503, "status 503")])
def test_other_answers(tmp_path, status, message):
    with scripted(lambda *_: (status, {}, b"<html>")) as host, pytest.raises(SetupError, match=message):
        pull(f"{host}/app", tmp_path / "image.tar")
