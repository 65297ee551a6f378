import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from abeyance import timeouts
from abeyance.artifacts.images.pull import pull, resolve
from abeyance.errors import SetupError

from .samples import artifacts, content, digest, file, oci_image, oci_index, tar
from .servers import docker_registry, holding, push, scripted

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
    image = pull(f"{registry}/team/app:v1", tmp_path / "image.tar", artifacts(), architecture=architecture)
    assert content(image, "/manager") == architecture.encode()


@pytest.mark.parametrize("scheme", ["", "http://"])
def test_image_from_a_mirror_keeps_its_name(registry, tmp_path, scheme):
    image = pull(
        "upstream.test/team/app:v1", tmp_path / "image.tar", artifacts(scheme + registry), architecture="amd64"
    )
    assert image.names == ("upstream.test/team/app:v1",)


def test_digest_decides_over_tag(registry, tmp_path):
    name = f"{registry}/team/app"
    image = pull(f"{name}:arm64@{digest(INDEX)}", tmp_path / "image.tar", artifacts(), architecture="amd64")
    assert image.platform == "linux/amd64"
    assert image.names == (f"{name}:arm64", f"{name}@{digest(INDEX)}")


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ("v2", "manifest unknown.*check the name and the tag"),
        ("v1", "platform linux/s390x.*use an image for this platform"),
        ("arm64", "built for linux/arm64; use"),
    ],
)
def test_failure_names_image_cause_and_remedy(registry, tmp_path, tag, message):
    name = f"upstream.test/team/app:{tag}"
    with pytest.raises(SetupError, match=f"cannot pull {name}: .*{message}"):
        pull(name, tmp_path / "image.tar", artifacts(registry), architecture="s390x")


def test_registry_that_is_down(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match=r"127\.0\.0\.1.*refused.*use a mirror"):
            pull(f"127.0.0.1:{closed.getsockname()[1]}/app", tmp_path / "image.tar", artifacts())


def test_tag_is_resolved_to_its_present_digest(registry):
    for manifest in (IMAGES["amd64"][0], INDEX):
        push(registry, "team/app", "moving", manifest)
        assert resolve("upstream.test/team/app:moving", artifacts(registry)) == digest(manifest)


def test_zstd_layers(registry, tmp_path):
    push(registry, "team/app", "zstd", *oci_image(tar(file("manager", b"program")), packing="zstd"))
    assert content(pull(f"{registry}/team/app:zstd", tmp_path / "image.tar", artifacts()), "/manager") == b"program"


def spoiled(part, spoil, times):
    """A registry whose first answers for one part of an image (manifest, config or layer) pass through `spoil`."""
    manifest, blobs = IMAGES["amd64"]
    turns = iter(range(times))

    def answer(path, _):
        good = holding(manifest, blobs)(path)
        return spoil(*good) if good[2] == [manifest, *blobs][part] and next(turns, None) is not None else good

    return scripted(answer)


def pull_from(host, folder):
    return pull(f"{host}/app@{digest(IMAGES['amd64'][0])}", folder / "image.tar", artifacts(), architecture="amd64")


def cut(status, headers, body):
    return status, headers | {"Content-Length": len(body)}, body[:20]


@pytest.mark.parametrize("part", range(3), ids=["manifest", "config", "layer"])
def test_damaged_content_leaves_no_archive(tmp_path, part):
    with (
        spoiled(part, lambda status, headers, body: (status, headers, body[:-1] + b" "), 99) as host,
        pytest.raises(SetupError, match=r"does not match|error verifying sha256"),
    ):
        pull_from(host, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("part", "spoil"),
    [(0, lambda *_: (429, {}, b"")), (2, lambda *_: (503, {}, b"")), (0, cut), (1, cut), (2, cut)],
    ids=["429", "503", "cut-manifest", "cut-config", "cut-layer"],
)
def test_passing_trouble_is_overcome(tmp_path, part, spoil):
    with spoiled(part, spoil, 1) as host:
        assert content(pull_from(host, tmp_path), "/manager") == b"amd64"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda *_: (429, {}, b""), "429.*wait, run `docker login"), (cut, "unexpected EOF.*try again later")],
    ids=["429", "cut"],
)
def test_lasting_trouble_is_not_blamed_on_the_image(tmp_path, spoil, message):
    with spoiled(2, spoil, 99) as host, pytest.raises(SetupError, match=message):
        pull_from(host, tmp_path)
    assert not list(tmp_path.iterdir())


def test_silent_registry_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(timeouts, "STALL", 0.2)
    over = threading.Event()
    with spoiled(2, lambda *good: over.wait() and good, 99) as host:
        try:
            with pytest.raises(SetupError, match="nothing arrived"):
                pull_from(host, tmp_path)
        finally:
            over.set()


def test_web_page_is_not_an_image(tmp_path):
    with scripted(lambda *_: (200, {}, b"<html>")) as host, pytest.raises(SetupError, match="cannot pull"):
        pull(f"{host}/app", tmp_path / "image.tar", artifacts())


PLAIN_MIRROR = """
from images.samples import file, oci_image, artifacts, tar
from images.servers import holding, scripted
from abeyance.artifacts.images.pull import resolve

with scripted(holding(*oci_image(tar(file("a")))), "10.9.8.7") as host:
    print(resolve("upstream.test/app", artifacts(f"http://{host}")), flush=True)
    resolve("upstream.test/app", artifacts(host))
"""


def test_private_address_gets_plain_http_only_if_asked():
    own_network = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    address = "ip link set lo up && ip address add 10.9.8.7 dev lo"
    if not shutil.which("unshare") or subprocess.run([*own_network, address], capture_output=True).returncode:
        pytest.skip("needs unshare, ip and user namespaces")
    command = [*own_network, f'{address} && no_proxy= NO_PROXY= "$@"', "sh", sys.executable, "-c", PLAIN_MIRROR]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.stdout.startswith("sha256:"), done.stderr
    assert "use the mirror http://10.9.8.7" in done.stderr
