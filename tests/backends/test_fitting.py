"""Fitting pods and contexts, with no cluster."""

import base64
import json

import pytest

from abeyance import job
from abeyance.backends.existing.nodes import real_devices, usable
from abeyance.backends.in_cluster.pods import confine, fit_pod, pod_specs, pull_secret
from abeyance.errors import InputError
from abeyance.kube.kubeconfig import read_context


def fitted(**options):
    [spec] = pod_specs(job())
    fit_pod(spec, **{"image": None, "pull_secret": False, "assigns_users": False} | options)
    return spec


def test_pod_has_a_user_only_where_the_cluster_assigns_none():
    assert fitted()["securityContext"]["runAsUser"] > 0
    assert "runAsUser" not in json.dumps(fitted(assigns_users=True))


def test_pod_takes_the_users_image_and_secret():
    spec = fitted(image="example.com/shell:1", pull_secret=True)
    assert spec["containers"][0]["image"] == "example.com/shell:1"
    assert spec["imagePullSecrets"] == [{"name": "abeyance-pull"}]


def test_confining_narrows_each_of_a_pods_own_alternatives():
    terms = [{"matchExpressions": [{"key": key, "operator": "Exists"}]} for key in "ab"]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    confine({"affinity": {"nodeAffinity": required}}, {"ours": "yes"})
    assert [[each["key"] for each in term["matchExpressions"]] for term in terms] == [["a", "ours"], ["b", "ours"]]


def test_pull_secret_holds_only_the_logins(tmp_path):
    file, logins = tmp_path / "config.json", {"example.com": {"auth": "YTpi"}}
    file.write_text(json.dumps({"auths": logins, "proxies": {}}), encoding="utf-16")
    assert json.loads(base64.b64decode(pull_secret(file)["data"][".dockerconfigjson"])) == {"auths": logins}
    file.write_text(json.dumps({"auths": {"example.com": {}}, "credsStore": "desktop"}))
    with pytest.raises(InputError, match=r"config\.json: no login"):
        pull_secret(file)


def test_context_is_cut_out_with_its_relative_paths(tmp_path):
    file = tmp_path / "config"
    file.write_text(
        "current-context: b\r\n"
        "contexts: [{name: a, context: {cluster: a, user: a}}, {name: b, context: {cluster: a, user: b}}]\r\n"
        "clusters: [{name: a, cluster: {server: 'https://a.test', certificate-authority: ca.crt}}]\r\n"
        "users: [{name: a, user: {exec: {command: bin/login}}}, {name: b, user: {token: other}}]\r\n",
        encoding="utf-8-sig",
    )
    config = read_context(file, "a")
    assert config["clusters"][0]["cluster"]["certificate-authority"] == str(tmp_path / "ca.crt")
    assert config["users"] == [{"name": "a", "user": {"exec": {"command": str(tmp_path / "bin/login")}}}]


@pytest.mark.parametrize("text", ["", "just words", "contexts: [a]", "contexts: {a: b}"])
def test_file_that_is_no_kubeconfig_is_named(tmp_path, text):
    (file := tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match="config: not a kubeconfig"):
        read_context(file, "a")


def test_other_peoples_taints_and_devices_are_told_from_ours():
    def node(name, added=None):
        annotations = {"abeyance.dev/dress": json.dumps(added)} if added else {}
        status = {"capacity": {f"example.com/{name}": "1"}, "conditions": [{"type": "Ready", "status": "True"}]}
        spec = {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}
        return {"metadata": {"name": name, "annotations": annotations}, "spec": spec, "status": status}

    def leased(name):
        return node(name, {"owner": name, "taints": [{"key": "gpu"}], "resources": [f"example.com/{name}"]})

    nodes = [node("real"), leased("ours"), leased("anothers")]
    assert usable(nodes, "ours") == ["ours"]
    assert real_devices(nodes) == {"example.com/real"}
