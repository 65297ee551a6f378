"""Releases as upstream publishes them, from mirrors on loopback. What they serve are stand-ins."""

import json

import pytest
from images.samples import digest, docker_save, elf, file, oci_image, symlink, tar
from images.servers import holding, scripted

from abeyance import paths, registry
from abeyance.artifacts import Artifacts, tally
from abeyance.artifacts.images.contents import program_of
from abeyance.artifacts.pins import pins
from abeyance.backends import Topology
from abeyance.backends.kind.engine import Engine
from abeyance.backends.kind.images import Images
from abeyance.backends.local.backend import LocalBackend
from abeyance.environments.checks import check_settings
from abeyance.environments.component import Component
from abeyance.environments.operator import GoOperator
from abeyance.errors import InputError, SetupError
from abeyance.settings import Settings
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.views.install.kueueviz import KueueViz, KueueVizFrontend

RELEASE = "kubernetes-sigs/kueue/releases/download/v0.19.2"
IMAGE = "registry.k8s.io/kueue/kueue:v0.19.2"


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    Artifacts({}, print).conda("crane")
    (tmp_path / "conda").symlink_to(paths.cache() / "conda")
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))


@pytest.fixture
def publish(tmp_path):
    """Puts files of Kueue's release in a folder, and gives that as a mirror."""

    def put(files, mirror="mirror"):
        (folder := tmp_path / mirror / RELEASE).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return str(tmp_path / mirror)

    return put


def artifacts(use="kueue=v0.19.2", **settings):
    chosen = Settings(use=dict(each.split("=") for each in use.split()), **settings)
    return Artifacts(chosen.use, print, chosen)


def manifests(served="v1beta2", container="manager"):
    pod = {"spec": {"containers": [{"name": container, "image": IMAGE}]}}
    definition = {
        "group": "kueue.x-k8s.io",
        "names": {"kind": "Workload"},
        "versions": [{"name": served, "served": True}],
    }
    objects = {
        "Deployment": {"spec": {"template": pod}},
        "Service": {},
        "ConfigMap": {"data": {"controller_manager_config.yaml": "kind: Configuration"}},
        "CustomResourceDefinition": {"spec": definition},
    }
    items = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": container}, **rest} for kind, rest in objects.items()
    ]
    return json.dumps({"kind": "List", "items": items}).encode()


def on_local(component, asked):
    backend = LocalBackend(paths.cache() / "unused", Topology.load("single", None), asked.settings, asked)
    return backend.prepare([component.as_asked(asked)], ())[0]


def test_any_release_is_its_published_image_and_manifests_and_needs_no_network_again(publish):
    folder, (manifest, blobs) = publish({"manifests.yaml": manifests()}), oci_image(tar(file("manager", b"released")))
    asked = []
    with scripted(lambda path, _: asked.append(path) or holding(manifest, blobs)(path)) as host:
        package = on_local(Kueue(), artifacts(mirror=host, file_mirror=folder))
    assert "/v2/kueue/kueue/manifests/v0.19.2" in asked
    assert (package.binary().read_bytes(), package.info.version, package.supplied) == (b"released", "v0.19.2", False)
    assert package.info.fetched == {
        f"https://github.com/{RELEASE}/manifests.yaml": digest(manifests()),
        IMAGE: digest(manifest),
    }
    publish({"manifests.yaml": b""})
    assert on_local(Kueue(), artifacts(mirror=host, file_mirror=folder)).info == package.info


def test_kind_pulls_a_release_that_it_cannot_pack(publish):
    folder, (manifest, blobs) = publish({"manifests.yaml": manifests()}), oci_image(tar(file("manager")))
    engine = Engine("false")
    with scripted(holding(manifest, blobs)) as host:
        asked = artifacts(backend="kind", pack_releases=True, mirror=host, file_mirror=folder)
        image = Images(engine, asked.settings, asked).operator(Kueue().as_asked(asked))
    assert (image.name, image.fetched) == (IMAGE, {IMAGE: digest(manifest)})


def test_one_mirrors_files_do_not_pass_for_anothers(publish):
    def program(content, mirror):
        name = pins().go["kueuectl"].address("program", "v0.19.2").rpartition("/")[2]
        return artifacts(file_mirror=publish({name: content}, mirror)).tool("kueuectl", "v0.19.2").read_bytes()

    assert [program(elf() + each.encode(), each) for each in "ab"] == [elf() + b"a", elf() + b"b"]
    for content in (b"a", b"b"):
        with scripted(holding(*oci_image(tar(file("manager", content))))) as host:
            assert program_of(IMAGE, None, artifacts(mirror=host), fixed=True).path.read_bytes() == content


def test_supplied_image_runs_as_a_process_and_a_rebuilt_one_is_another_package(publish, tmp_path):
    folder, packages = publish({"manifests.yaml": manifests()}), []
    for content in (b"first", b"second"):
        archive = docker_save(tmp_path / "own.tar", tar(file("bin/real", content), symlink("manager", "bin/real")))
        packages.append(on_local(Kueue(), artifacts(f"kueue=v0.19.2 kueue.image={archive}", file_mirror=folder)))
        assert packages[-1].binary().read_bytes() == content
    assert packages[0].info.digest != packages[1].info.digest


def test_bare_command_is_looked_for_on_the_images_path(tmp_path):
    archive = docker_save(tmp_path / "own.tar", tar(file("operator", b"no"), file("usr/bin/operator", b"yes")))
    assert program_of(str(archive), "operator", artifacts(), fixed=False).path.read_bytes() == b"yes"


def test_kueueviz_comes_out_of_its_images(publish):
    folder = publish({"manifests.yaml": manifests(), "kueueviz.yaml": manifests(container="backend")})
    pages = (
        file("app/build/index.html", b"page"),
        file("app/build/assets/a.js"),
        symlink("app/build/out", "/etc/passwd"),
    )
    with scripted(holding(*oci_image(tar(file("manager", b"backend"), file("app/other"), *pages)))) as host:
        asked = artifacts(mirror=host, file_mirror=folder)
        backend, frontend = on_local(KueueViz(), asked), KueueVizFrontend.pages(asked)
    assert backend.binary().read_bytes() == b"backend"
    assert "registry.k8s.io/kueue/kueueviz-backend:v0.19.2" in backend.info.fetched
    assert sorted(each.name for each in frontend.path.rglob("*")) == ["a.js", "assets", "index.html"]
    assert list(frontend.digests) == ["registry.k8s.io/kueue/kueueviz-frontend:v0.19.2"]


@pytest.mark.parametrize(
    ("version", "backend", "runs"), [("v0.16.9", "local", False), ("v0.16.9", "kind", True), ("v0.17.0", "local", True)]
)
def test_visibility_server_that_cannot_keep_to_loopback_is_not_run(tmp_path, version, backend, runs):
    (own := tmp_path / "own.yaml").write_bytes(manifests().replace(b"v0.19.2", version.encode()))
    asked = artifacts(f"kueue={version} kueue.manifests={own}", backend=backend)
    assert bool(Kueue(featureGates={"VisibilityOnDemand": True}).package(asked).obstacle) != runs


def test_chart_is_the_releases_own(publish):
    chart = tar(file("kueue/Chart.yaml", b"name: kueue"))
    with tally() as fetched:
        folder = artifacts(file_mirror=publish({"kueue-0.19.2.tgz": chart})).tool_folder(
            "kueue", "v0.19.2", "charts/kueue"
        )
    assert (folder / "Chart.yaml").read_text() == "name: kueue"
    assert fetched == {f"https://github.com/{RELEASE}/kueue-0.19.2.tgz": digest(chart)}


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((404, {}, b""), "Not Found; check that kwok has a release v0.8.0"),
        ((200, {}, b"<html>Sign in</html>"), "is not what kwok v0.8.0 publishes: the file holds no program"),
        ((200, {"Content-Length": "1000"}, elf()), "the connection was cut"),
    ],
)
def test_bad_download_is_named_and_not_kept(answer, said):
    answers = iter([answer, (200, {}, elf())])
    with scripted(lambda *_: next(answers)) as host:
        asked = artifacts("", published=True, file_mirror=f"http://{host}/github/")
        with pytest.raises(SetupError, match=said):
            asked.tool("kwok")
        assert asked.tool("kwok").read_bytes() == elf()


def test_manifests_without_our_api_version_are_refused(publish):
    with pytest.raises(InputError, match=r"serves Workload only as v1, and Abeyance drives kueue\.x-k8s\.io/v1beta2"):
        Kueue().package(artifacts(file_mirror=publish({"manifests.yaml": manifests("v1")})))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"use": {"kueue": "v0.14.8"}}, "^--use kueue=v0.14.8: it lacks the API version .* v0.15.0"),
        ({"upgrade_from": {"kueue": "0.9.0"}}, "^--upgrade-from kueue=v0.9.0: it lacks the API version"),
        ({"use": {"kueue": "v0.19"}}, "not the name of a release"),
        ({"use": {"kueue.image": "https://example.invalid/a"}}, "not an image reference"),
        ({"published": True, "pack_releases": True}, "give one of them"),
        ({"file_mirror": "no-such-folder"}, "neither an http"),
        ({"file_mirror": "https://me:word@example.invalid"}, "cannot hold a login"),
        ({"mirror": "ftp://example.invalid"}, "not a registry's address"),
    ],
)
def test_bad_input(settings, said):
    with pytest.raises(InputError, match=said):
        check_settings(Settings(**settings))


@pytest.mark.parametrize("release", ["v0.15.0", "0.19.2", "v0.20.0-rc.1"])
def test_releases_need_no_pin(release):
    check_settings(Settings(use={"kueue": release}, upgrade_from={"kueue": "v0.18.6"}))


def test_every_pinned_program_can_be_had_as_published():
    operators = {name: each.overlay for name, each in registry.of(Component).items() if issubclass(each, GoOperator)}
    assert [name for name, tool in pins().go.items() if operators.get(name, "program") not in tool.assets] == []
