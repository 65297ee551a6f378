"""Dumps and queue files as people save them, through `abeyance check`."""

import json
import subprocess
import sys

import pytest

from abeyance.cli.checking import check_places
from abeyance.systems.kueue.saved import read

from .moment import admitted, cluster, local, pending, queue, saved, settings, stored

QUEUES = """\
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohort: all
  namespaceSelector: {}
  flavorFungibility: {whenCanBorrow: Borrow}
  admissionChecks: [budget]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: main}
spec:
  clusterQueue: speach
"""
WAITING = cluster(queue(holds=1), *admitted("first"), *pending("a"))


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *places):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        status = check_places([(tmp_path / each).relative_to(tmp_path) for each in places or files], strict=False)
        return status, "".join(capsys.readouterr())

    return run


def test_v1beta1_is_read_as_v1beta2_and_kept_as_written(tmp_path):
    (tmp_path / "q.yaml").write_text(QUEUES)
    item = read(tmp_path).get("ClusterQueue", "speech")
    assert item.object["spec"] == {
        "cohortName": "all",
        "namespaceSelector": {},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch"},
        "admissionChecksStrategy": {"admissionChecks": [{"name": "budget"}]},
    }
    assert item.manifest()["spec"]["cohort"] == "all"


def test_settings_come_from_an_old_configuration_and_the_flag():
    old = settings(
        apiVersion="config.kueue.x-k8s.io/v1beta1", fairSharing={"enable": False}, waitForPodsReady={"enable": True}
    )
    pod = {"spec": {"containers": [{"args": ["--feature-gates=PartialAdmission=false"]}]}}
    config = saved([old, stored("apps/v1", "Deployment", "kueue-controller-manager", template=pod)]).config
    assert config["fairSharing"] is None
    assert (config["waitForPodsReady"]["blockAdmission"], config["featureGates"]) == (
        True,
        {"PartialAdmission": False},
    )


def test_a_mistake_has_its_file_and_line(check):
    status, text = check({"git/team/q.yaml": QUEUES, "git/values.yaml": "replicas: 1\n"}, "git")
    assert status == 1
    assert "git/team/q.yaml:14: LocalQueue default/main names ClusterQueue speach" in text
    assert "git/values.yaml holds no Kubernetes objects" in text


def test_a_kustomization_is_rendered_and_a_patch_keeps_its_line(check):
    patch = (
        "apiVersion: kueue.x-k8s.io/v1beta1\nkind: LocalQueue\nmetadata: {name: main}\nspec: {clusterQueue: speec}\n"
    )
    files = {"base/q.yaml": QUEUES, "base/kustomization.yaml": "resources: [q.yaml]\n", "prod/patch.yaml": patch}
    files["prod/kustomization.yaml"] = "resources: [../base]\npatches: [{path: patch.yaml}]\nnamespace: team\n"
    assert "prod/patch.yaml:4: LocalQueue team/main names ClusterQueue speec" in check(files, "prod")[1]
    assert "base/q.yaml:14: LocalQueue default/main" in check(files, "base")[1]


def test_several_files_are_one_dump(check):
    whole = check({"all.json": {"apiVersion": "v1", "kind": "List", "items": WAITING}})
    parts = check({f"{number}.json": each for number, each in enumerate(WAITING)})
    assert (whole[0], whole[1].splitlines()[1:]) == (parts[0], parts[1].splitlines()[1:])
    assert (whole[0], "waiting: Job team/a" in whole[1]) == (0, True)


def test_another_groups_kind_of_the_same_name_is_unrelated(check):
    assert check({"d.json": [*WAITING, stored("batch.volcano.sh/v1alpha1", "Job", "v", "team", suspend="x")]})[0] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (QUEUES.replace("[budget]", "budget"), "d.yaml:8: ClusterQueue: spec.admissionChecks must be a list"),
        (QUEUES.replace("v1beta1", "v1alpha2"), "d.yaml:1: ClusterQueue is v1alpha2"),
        (QUEUES.replace("kind: LocalQueue\n", ""), "d.yaml:10: not a Kubernetes object"),
        (QUEUES + "  - [", "d.yaml, line 15: not valid YAML"),
        (f"{QUEUES}---\n{QUEUES.replace('all', 'few')}", "ClusterQueue speech is defined in another way at d.yaml:1"),
        (
            "Name:  a\nNamespace:  b\nAPI Version:  kueue.x-k8s.io/v1beta2\n",
            "d.yaml: kubectl's tables and descriptions",
        ),
        ([queue(cpu="lots")], "nominalQuota must be a quantity"),
        ([local(), settings(featureGates=[])], "featureGates must be a mapping"),
    ],
)
def test_anything_else_is_bad_input(check, content, cause):
    status, text = check({"d.yaml": content})
    assert (status, cause in text) == (2, True), text


def test_an_error_quotes_no_value_of_a_secret(check):
    status, text = check({"d.yaml": f"{QUEUES}---\nkind: Secret\nstringData: {{p: hunter2, p: hunter3}}\n"})
    assert (status, 'duplicate key "p"' in text, "hunter" in text) == (2, True, False), text


def test_a_pipe_is_read_without_pytest():
    program = "import atexit, runpy, sys; atexit.register(lambda: print('pytest' in sys.modules)); "
    command = [sys.executable, "-c", program + "runpy.run_module('abeyance', run_name='__main__')", "check", "-"]
    done = subprocess.run(command, input=json.dumps(WAITING), capture_output=True, text=True)
    assert (done.returncode, "waiting: Job team/a" in done.stdout, done.stdout.split()[-1]) == (0, True, "False")
