"""Each way to supply the operator, with a stand-in for it, on a real control plane. Every address is on loopback."""

import json
import shutil
import uuid

import pytest
from images import samples
from images.servers import docker_registry, holding, push, scripted
from running import User

from abeyance import paths
from abeyance.kube import Kube, Ref
from abeyance.systems.trustyai.install.host import program_of
from abeyance.systems.trustyai.kinds import API
from abeyance.waiting import poll

from . import stand_in


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Installs with these options, on clusters that are kept, and returns what the stand-in says of itself."""
    someone = User(tmp_path_factory.mktemp("installer"))

    def install(*options):
        ran = someone.abeyance("up", "trustyai", *options)
        assert ran.status == 0, ran.output
        kube = Kube(next(someone.cache.glob("kept/*/main/user.kubeconfig")))
        metadata = {"name": f"job-{uuid.uuid4().hex}", "namespace": "default"}
        job = Ref.of(kube.create({"apiVersion": API, "kind": "LMEvalJob", "metadata": metadata}))
        poll("the stand-in's answer", lambda: "status" in kube.get(job))
        return json.loads(kube.get(job)["status"]["message"])

    yield install
    assert someone.abeyance("down").status == 0


@pytest.fixture
def registry(tmp_path_factory):
    if not shutil.which("docker-registry"):
        pytest.skip("needs Debian's docker-registry")
    with docker_registry(tmp_path_factory.mktemp("registry")) as host:
        yield host


def publish(host, repository, tag, build):
    layer = samples.tar(samples.file("manager", stand_in.program(build), 0o755))
    push(host, repository, tag, *samples.oci_image(layer))
    return f"{host}/{repository}:{tag}"


def serving(path, content):
    return scripted(lambda asked, _: (200, {}, content) if asked == path else (404, {}, b""))


def built(file, build):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(stand_in.program(build))
    file.chmod(0o755)
    return file


@pytest.mark.live
def test_a_checkout_runs_with_its_own_arguments_account_and_namespace(installed, tmp_path):
    built(stand_in.tree(tmp_path) / "bin/manager", "checkout")
    said = installed("--use", f"trustyai={tmp_path}")
    assert (said["build"], said["namespace"]) == ("checkout", "opendatahub")
    assert said["arguments"][:2] == ["--enable-services", "TAS,LMES"]


@pytest.mark.live
def test_a_binary_with_a_tarball(installed, tmp_path):
    (archive := tmp_path / "source.tar.gz").write_bytes(stand_in.tarball(stand_in.tree(tmp_path / "source")))
    parts = [f"binary={built(tmp_path / 'manager', 'binary')}", f"manifests={archive}", "namespace=elsewhere"]
    said = installed(*(f"--use=trustyai.{each}" for each in parts))
    assert (said["build"], said["namespace"]) == ("binary", "elsewhere")


@pytest.mark.live
def test_a_comment_names_the_images_and_the_overlay(installed, registry, tmp_path):
    image = publish(registry, "ci/operator", "abc", "comment")
    with serving("/tarball/abc", stand_in.tarball(stand_in.tree(tmp_path / "source", "deploy"))) as host:
        entry = f"{{uri: 'http://{host}/tarball/abc', contextDir: deploy, sourcePath: overlays/lmes}}"
        lines = [f"PR image: {image}", f"LMES job image: {registry}/ci/job:abc", "devFlags:", f"  manifests: [{entry}]"]
        (file := tmp_path / "comment.txt").write_text("\n".join(lines))
        said = installed("--dev-flags", file)
    assert (said["build"], said["arguments"][1]) == ("comment", "LMES")
    assert said["settings"]["lmes-pod-image"] == f"{registry}/ci/job:abc"


@pytest.mark.live
def test_dev_flags_alone_run_the_image_that_the_manifests_name(installed, registry, tmp_path):
    source = stand_in.tree(tmp_path / "source", image=publish(registry, "operator", "latest", "named"))
    with serving("/tarball/main", stand_in.tarball(source)) as host:
        entry = f"{{uri: 'http://{host}/tarball/main', contextDir: config, sourcePath: ''}}"
        (file := tmp_path / "flags.yaml").write_text(f"devFlags:\n  manifests: [{entry}]")
        said = installed("--dev-flags", file)
    assert (said["build"], said["settings"]["lmes-driver-image"]) == ("named", "driver.invalid/d:1")


@pytest.mark.live
def test_the_default_comes_from_its_tarball_and_its_image(installed, registry, tmp_path):
    publish(registry, "trustyai/trustyai-service-operator", "v1.32.0", "release")
    with serving("/v1.32.0.tar.gz", stand_in.tarball(stand_in.tree(tmp_path))) as host:
        said = installed("--use", f"trustyai.archives=http://{host}", "--mirror", registry)
    assert said["build"] == "release"
    assert said["settings"]["lmes-driver-image"].endswith("/ta-lmes-driver:v1.32.0")


def test_an_operator_that_cannot_be_fetched_ends_with_3_before_any_cluster(user, closed):
    ran = user.abeyance("run", "trustyai", "--use", f"trustyai.archives=http://{closed}", "--mirror", closed)
    assert ran.status == 3, ran.output
    assert f"could not download http://{closed}/v1.32.0.tar.gz" in ran.output
    assert "supply the operator with --use trustyai=CHECKOUT" in ran.output
    assert "abeyance: starting" not in ran.output


def test_a_moved_tag_is_noticed_and_a_release_needs_no_registry_again(tmp_path, monkeypatch):
    samples.artifacts().conda("crane")
    (tmp_path / "conda").symlink_to(paths.cache() / "conda")
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path))
    served = {}

    def program(content, *, fixed):
        served["answer"] = holding(*samples.oci_image(samples.tar(samples.file("manager", content))))
        return program_of(f"{host}/operator:1", "/manager", samples.artifacts(), fixed=fixed).path.read_bytes()

    with scripted(lambda path, _: served["answer"](path)) as host:
        assert [program(each, fixed=False) for each in (b"first", b"second")] == [b"first", b"second"]
        assert program(b"release", fixed=True) == b"release"
    assert program(b"unseen", fixed=True) == b"release"
