"""What runs is what was asked for, and the report names it."""

import json
from pathlib import Path

import pytest

from abeyance.artifacts import Artifacts
from abeyance.environments.checks import check_settings
from abeyance.errors import InputError
from abeyance.settings import Settings
from abeyance.systems.kueue.install.component import Kueue

CONFIG = "controller_manager_config.yaml"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("manager").touch(0o755)
    Path("mine.yaml").touch()


def pairs(words):
    return dict(each.split("=") for each in words.split())


@pytest.mark.parametrize("setting", ["use", "upgrade_from"])
@pytest.mark.parametrize(
    ("stored", "given", "standing"),
    [
        ("k.binary=a k.version=v1.0 k.manifests=m k.kueuectl=c j.binary=b", "k=v0.17.0", "j.binary=b"),
        ("k.image=a k.version=v1.0", "k=checkout", ""),
        ("k.version=v1.0", "k=v0.17.0", ""),
        ("k=one k.version=v1.0", "k=other", ""),
        ("k.binary=a k.version=v1.0 k.manifests=m", "k.image=b", "k.manifests=m"),
        ("k.image=a", "k.binary=b", ""),
        ("k.url=a", "k.binary=b", ""),
        ("k.api-server=a", "k.binary=b", ""),
        ("k.driver=a k.binary=b", "k.driver-image=c", "k.binary=b"),
        ("k.dev-flags=f k.namespace=n k.archives=u", "k=v1.38.0", "k.namespace=n k.archives=u"),
        # Parts that complete each other.
        ("k=checkout k.version=v1.0", "k.binary=b", "k=checkout k.version=v1.0"),
        ("k.version=v1.0", "k=checkout", "k.version=v1.0"),
        ("k.version=v1.0", "k.binary=b", "k.version=v1.0"),
        ("k.binary=a k.version=v1.0", "k.binary=a", "k.version=v1.0"),
        ("k.binary=a", "k.manifests=m k.version=v1.0", "k.binary=a"),
        ("k.dev-flags=f", "k.image=a", "k.dev-flags=f"),
        ("k.driver-image=a", "k.driver=b", "k.driver-image=a"),
    ],
)
def test_option_replaces_what_the_file_says_of_the_program(setting, stored, given, standing):
    lines = [f'"{key}" = "{value}"' for key, value in pairs(stored).items()]
    Path("abeyance.toml").write_text("\n".join([f"[{setting}]", *lines]))
    expected = pairs(f"{standing} {given}")

    assert getattr(Settings.load({setting: given.split()}), setting) == expected
    # A run hands its settings on as options, and they meet the file again.
    assert getattr(Settings.load({setting: f"{standing} {given}".split()}), setting) == expected


def test_dev_flags_are_a_source_like_any_other():
    Path("abeyance.toml").write_text('dev-flags = "stored.txt"\n[use]\ntrustyai.image = "stored:1"\n')
    assert Settings.load({"use": ["trustyai=v1.38.0"]}).use == {"trustyai": "v1.38.0"}
    assert Settings.load({"dev_flags": Path("given.txt")}).use == {"trustyai.dev-flags": "given.txt"}


@pytest.mark.parametrize(
    ("use", "said"),
    [
        ("kueue.binary=manager kueue.version=v0.17.0", "v0.17.8's manifests; give --use kueue=v0.17.0, or"),
        ("kueue.image=k:1 kueue.version=v0.14.2", "v0.17.8's manifests; give the build's own .* kueue.manifests="),
        ("kueue.image=k:1 kueue.version=v0.19.2", "v0.17.8's manifests; give --use kueue=v0.19.2, or"),
        ("kueue.binary=manager kueue.version=main", "kueue.manifests=PLACE"),
        ("kueue=v0.17.0 kueue.binary=manager kueue.version=v0.17.8", "v0.17.0's manifests"),
        ("kueue.version=v0.17.0", "release v0.17.8 would run; give --use kueue=v0.17.0"),
        ("kueue.manifests=mine.yaml kueue.version=v0.17.0", "release v0.17.8 would run"),
        ("jobset.binary=manager jobset.version=v0.9.0", "v0.11.1's manifests"),
        ("kueueviz.binary=manager kueueviz.version=v0.17.3", "kueueviz.manifests=PLACE"),
        ("trustyai.binary=manager trustyai.version=v1.38.0", "v1.32.0's manifests; give --use trustyai=v1.38.0"),
        ("kfp.driver=manager kfp.version=2.16.0", "v2.17.0's manifests"),
    ],
)
def test_version_that_contradicts_what_would_run_is_refused(use, said):
    with pytest.raises(InputError, match=said):
        check_settings(Settings(use=pairs(use)))


def test_refusal_names_the_option_that_was_given():
    with pytest.raises(InputError, match=r"^--upgrade-from kueue\.version.* give --upgrade-from kueue=v0\.17\.0"):
        check_settings(Settings(upgrade_from=pairs("kueue.binary=manager kueue.version=v0.17.0")))


def test_refusal_repeats_the_users_words_unchanged():
    with pytest.raises(InputError, match=r"^--upgrade-from kueue\.binary=a --use b: no such file"):
        check_settings(Settings(upgrade_from={"kueue.binary": "a --use b"}))


@pytest.mark.parametrize(
    "use",
    [
        "kueue.binary=manager",
        "kueue.binary=manager kueue.version=0.17.8-patched",
        "kueue=v0.17.0 kueue.binary=manager kueue.version=v0.17.0",
        "kueue.binary=manager kueue.manifests=mine.yaml kueue.version=main",
        "kueueviz.binary=manager kueueviz.version=v0.17.0",
        "kueueviz.url=http://127.0.0.1:1 kueueviz.version=v0.17.3",
        "kfp.driver=manager kfp.version=2.17.0",
        "kfp.driver=manager kfp.manifests=mine.yaml kfp.version=2.16.0",
    ],
)
def test_version_that_agrees_is_taken(use):
    check_settings(Settings(use=pairs(use)))


def shipped(image="controller"):
    pod = {"spec": {"containers": [{"name": "manager", "image": image}]}}
    return [
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": {"template": pod}},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {CONFIG: "kind: Configuration"}},
    ]


def package(use, backend="local", image="controller"):
    Path("mine.yaml").write_text(json.dumps({"kind": "List", "items": shipped(image)}))
    artifacts = Artifacts(pairs(use), print, Settings(backend=backend))
    artifacts.tool_manifests = lambda *_: shipped()
    return Kueue().as_asked(artifacts)


@pytest.mark.parametrize(
    ("use", "backend", "ending"),
    [
        ("", "local", "sigs.k8s.io/kueue v0.17.8"),
        ("kueue.binary=manager", "local", ") with v0.17.8's manifests"),
        ("kueue=v0.17.0 kueue.image=k:1", "kind", "a supplied build (k:1) with v0.17.0's manifests"),
        ("kueue.binary=manager kueue.image=k:1", "kind", "a supplied build (k:1) with v0.17.8's manifests"),
        ("kueue.manifests=mine.yaml", "local", "sigs.k8s.io/kueue v0.17.8 with supplied manifests (mine.yaml)"),
    ],
)
def test_source_names_the_program_and_the_manifests(use, backend, ending):
    assert package(use, backend).info.source.endswith(ending)


def test_published_manifests_of_another_release_are_refused():
    use = "kueue.binary=manager kueue.manifests=mine.yaml kueue.version=v0.17.0"
    assert package(use, image="registry.k8s.io/kueue/kueue:v0.17.0").info.version == "v0.17.0"
    with pytest.raises(InputError, match=r"holds v0\.16\.2's manifests"):
        package(use, image="registry.k8s.io/kueue/kueue:v0.16.2")
