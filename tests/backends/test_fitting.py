"""Fitting pods, contexts and a found Kueue, with no cluster."""

import base64
import json

import pytest

from abeyance import job, pod
from abeyance.backends.existing.nodes import real_devices, usable
from abeyance.backends.in_cluster.pods import confine, fit_pod, pod_specs, pull_secret
from abeyance.errors import InputError, NotRun
from abeyance.kube.kubeconfig import read_context
from abeyance.systems.kueue.install import found as kueue_config

SHIPPED = {"clientConnection": {"qps": 1000}, "integrations": {"frameworks": ["batch/job", "pod"]}}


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


@pytest.mark.parametrize(
    ("found", "differences"),
    [
        ({"clientConnection": {"qps": 50}, "manageJobsWithoutQueueName": False, "featureGates": {}}, []),
        ({"integrations": {"frameworks": ["batch/job", "ray.io/rayjob"]}}, []),
        ({"managedJobsNamespaceSelector": {"matchLabels": {"managed": "true"}}}, []),
        ({"managedJobsNamespaceSelector": {"matchExpressions": [{"operator": "NotIn"}]}}, []),
        (
            {"managedJobsNamespaceSelector": {"matchExpressions": [{"operator": "In"}]}},
            ["managedJobsNamespaceSelector"],
        ),
        ({"integrations": {"frameworks": ["deployment"]}}, ["integrations"]),
        ({"waitForPodsReady": {"timeout": "1m"}, "fairSharing": {}}, ["fairSharing", "waitForPodsReady"]),
        ({"featureGates": {"PartialAdmission": False}}, ["featureGates"]),
    ],
)
def test_only_settings_that_decide_make_a_difference(found, differences):
    assert kueue_config.differences(SHIPPED, SHIPPED | found) == differences


RED_HAT = SHIPPED | {
    "apiVersion": "config.kueue.x-k8s.io/v1beta2",
    "metrics": {"bindAddress": ":8443", "enableClusterQueueResources": True},
    "managedJobsNamespaceSelector": {"matchLabels": {"kueue.openshift.io/managed": "true"}},
    "featureGates": {"ShortWorkloadNames": True},
}
OLD = {"apiVersion": "config.kueue.x-k8s.io/v1beta1"}


@pytest.mark.parametrize(
    ("version", "settings", "harmless"),
    [
        ({}, None, True),
        ({}, {"timeout": "5m0s", "blockAdmission": False}, True),
        ({}, {"timeout": "8760h0m0s", "blockAdmission": False}, True),
        ({}, {"timeout": "0s", "requeuingStrategy": {"backoffLimitCount": 3}}, True),
        ({}, {"timeout": "4m59s"}, False),
        ({}, {"timeout": "500ms"}, False),
        ({}, {"timeout": "1h", "recoveryTimeout": "3s"}, False),
        ({}, {"timeout": "1h", "blockAdmission": True}, False),
        (OLD, {"enable": False, "timeout": "1s"}, True),
        (OLD, {"enable": True, "blockAdmission": False}, True),
        (OLD, {"enable": True}, False),
    ],
)
def test_red_hats_kueue_is_judged_unless_it_would_disturb_a_scenario(version, settings, harmless):
    found = RED_HAT | version | {"waitForPodsReady": settings}
    assert kueue_config.differences(SHIPPED, found) == ([] if harmless else ["waitForPodsReady"])


def test_setting_that_a_scenario_asks_for_must_be_so():
    found = RED_HAT | {"waitForPodsReady": {"timeout": "5m0s"}}
    asked = {"waitForPodsReady": {"timeout": "2s"}, "metrics": {"enableClusterQueueResources": False}}
    assert kueue_config.differences(SHIPPED | asked, found) == ["metrics", "waitForPodsReady"]
    assert kueue_config.differences(RED_HAT, SHIPPED) == ["featureGates", "metrics"]


def test_external_frameworks_matter_only_to_a_scenario_that_asks_for_one():
    def listing(*names):
        return SHIPPED | {"integrations": SHIPPED["integrations"] | {"externalFrameworks": list(names)}}

    assert kueue_config.differences(SHIPPED, listing("a")) == []
    assert kueue_config.differences(listing("a"), listing("b", "a")) == []
    assert kueue_config.differences(listing("a"), listing("b")) == ["integrations"]


def test_kind_that_the_found_kueue_ignores_is_not_run():
    found = {"integrations": {"frameworks": ["batch/job"]}}
    kueue_config.fit(job("queue"), found)
    kueue_config.fit(pod(), found)
    with pytest.raises(NotRun, match="no integration for Pod"):
        kueue_config.fit(pod("queue"), found)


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
