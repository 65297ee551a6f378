"""What the harness makes of KFP's sources. The trees here are stand-ins that have only the shape of upstream's."""

import json
import tarfile

import pytest
from backends.stand_ins import bare_certificate

from abeyance.artifacts import Artifacts, Source
from abeyance.backends.in_cluster.pods import rename_images
from abeyance.errors import InputError, SetupError
from abeyance.settings import Settings
from abeyance.systems.kfp.install.component import KFP
from abeyance.systems.kfp.install.parts import Access


def deployment(name, container, **more):
    template = {"spec": {"containers": [{"name": container, "image": f"example.invalid/{name}:2.17.0", **more}]}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {"template": template}}


def kustomization(folder, objects, *bases):
    folder.mkdir(parents=True)
    for number, each in enumerate(objects):
        (folder / f"{number}.json").write_text(json.dumps(each))
    resources = [*bases, *(f"{number}.json" for number in range(len(objects)))]
    (folder / "kustomization.yaml").write_text("resources:\n" + "".join(f"- {each}\n" for each in resources))


@pytest.fixture
def trees(tmp_path):
    top = tmp_path / "kfp/manifests/kustomize"
    variables = [
        {"name": f"V2_{each.upper()}_IMAGE", "value": f"example.invalid/{each}:1"} for each in ("driver", "launcher")
    ]
    own = [
        deployment("mysql", "mysql"),
        deployment("ml-pipeline-ui", "ui"),
        deployment("ml-pipeline", "ml-pipeline-api-server", env=variables),
        deployment("ml-pipeline-persistenceagent", "agent"),
    ]
    kustomization(
        top / "cluster-scoped-resources", [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n"}}]
    )
    kustomization(top / "env/platform-agnostic", own, "../../third-party/argo/base")
    remote = "https://github.com/argoproj/argo-workflows/manifests/controller?ref=v4.0.5&timeout=60s"
    kustomization(top / "third-party/argo/base", [], remote)
    controller = deployment("workflow-controller", "controller", args=["--executor-image", "example.invalid/exec:1"])
    kustomization(tmp_path / "argo/manifests/controller", [controller])
    return {"manifests": tmp_path / "kfp", "argo": tmp_path / "argo"}


def package(parts):
    use = {f"kfp.{part}": str(value) for part, value in parts.items()}
    return KFP().package(Artifacts(use, print, Settings(backend="kind")))


def test_source_trees_give_the_programs_that_runs_need(trees):
    made = package(trees)

    names = [each["metadata"]["name"] for each in made.objects if each["kind"] == "Deployment"]
    assert names[0] == "ml-pipeline"
    assert sorted(names[1:]) == ["ml-pipeline-persistenceagent", "mysql", "workflow-controller"]
    assert (made.stores, made.info.version) == (("mysql",), "v2.17.0")
    assert "left out: ml-pipeline-ui" in made.info.changes[0]
    in_runs = {name.rpartition("/")[2] for name, choice in made.images.items() if choice.everywhere}
    assert in_runs == {"driver:1", "launcher:1", "exec:1"}
    assert (
        "github.com"
        in (trees["manifests"] / "manifests/kustomize/third-party/argo/base/kustomization.yaml").read_text()
    )


def test_tarballs_give_the_same(trees, tmp_path):
    for part, tree in trees.items():
        with tarfile.open(tmp_path / f"{part}.tgz", "w:gz") as tar:
            tar.add(tree, "source-1.0")

    assert package({part: tmp_path / f"{part}.tgz" for part in trees}).objects == package(trees).objects


def test_replaced_part_makes_it_a_supplied_build(trees, tmp_path):
    (tmp_path / "launcher").touch(0o755)

    made = package(trees | {"driver-image": "example.invalid/mine:pr", "launcher": tmp_path / "launcher"})

    assert made.info.version is None
    assert made.images["example.invalid/launcher:1"].programs == {"launcher-v2": tmp_path / "launcher"}
    rename_images(made.objects, {name: choice.source for name, choice in made.images.items()})
    assert "example.invalid/mine:pr" in json.dumps(made.objects)
    assert "example.invalid/driver:1" not in json.dumps(made.objects)


def test_wrong_sources_are_named(trees):
    with pytest.raises(InputError, match="argo: not KFP's source"):
        package({"manifests": trees["argo"], "argo": trees["argo"]})
    with pytest.raises(InputError, match="not Argo's source"):
        package(trees | {"argo": trees["argo"] / "manifests"})
    with pytest.raises(SetupError, match=r"(?s)could not download.*--use kfp\.argo="):
        package(trees | {"argo": "http://127.0.0.1:9/argo.tar.gz"})


@pytest.mark.parametrize("saved", ["abc.def", "abc.def\r\n", "\ufeffabc.def\n", "Bearer abc.def\n"])
def test_token_is_read_as_people_save_it(tmp_path, saved):
    (tmp_path / "token").write_text(saved)
    assert Access.of(Source(extra={"token-file": str(tmp_path / "token")})).token == "abc.def"


def test_bad_access_is_refused_without_repeating_it(tmp_path):
    (tmp_path / "token").write_text("user: someone\ntoken: hunter2\n")
    for extra in ({"token-file": str(tmp_path / "token")}, {"endpoint": "https://someone:hunter2@example.invalid"}):
        with pytest.raises(InputError, match="expected") as refusal:
            KFP.check(Source(extra=extra))
        assert "hunter2" not in str(refusal.value)


def test_local_backend_runs_nothing_and_says_why(user):
    nowhere = "http://127.0.0.1:9"
    ran = user.abeyance(
        "run", "kfp", "-n0", "--use", f"kfp.manifests={nowhere}", "--use", f"trustyai.archives={nowhere}"
    )

    assert ran.status == 3
    assert {each["verdict"] for each in ran.results.values()} == {"not run"}
    assert "use --backend kind or existing" in ran.output


def test_hint_for_a_token_names_its_audience(tmp_path):
    (tmp_path / "token").write_text("")
    with pytest.raises(InputError, match=r"--audience=pipelines\.kubeflow\.org"):
        Access.of(Source(extra={"token-file": str(tmp_path / "token")}))


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_ca_is_read_as_people_save_it_and_checked_before_the_run(tmp_path, encoding):
    file, pem = tmp_path / "ca.pem", bare_certificate("ca").certificate_pem
    source = Source.parse("kfp", {"kfp.ca-file": str(file)})
    for wrong in ("", "not a certificate"):
        file.write_text(wrong)
        with pytest.raises(InputError, match=r"ca\.pem: expected a CA's certificates"):
            KFP.check(source)
    file.write_text(f"# Café's CA\n{pem}" if encoding != "ascii" else pem, encoding=encoding, newline="\r\n")
    assert pem.splitlines()[1] in Access.of(source).ca
