"""Which settings rule a scenario out, and which are no obstacle."""

import pytest

from abeyance import GPU, Kueue, job, kueue_object, pod
from abeyance.errors import NotRun
from abeyance.recorder.markers import WITNESS_PREFIX
from abeyance.systems.kueue.install import reliance
from abeyance.systems.kueue.install.found import differences

NAME = "kubernetes.io/metadata.name"
RED_HAT = {
    "metrics": {"bindAddress": ":8443", "enableClusterQueueResources": True},
    "managedJobsNamespaceSelector": {"matchLabels": {"kueue.openshift.io/managed": "true"}},
    "featureGates": {"ShortWorkloadNames": True},
    "waitForPodsReady": {"timeout": "5m0s", "blockAdmission": False},
    "integrations": {"frameworks": ["batch/job", "deployment"], "externalFrameworks": ["a", "b"]},
}
PARTIAL = job("q", annotations={"kueue.x-k8s.io/job-min-parallelism": "1"})
SERVER = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {}, "spec": {"template": pod("q")}}


@pytest.mark.parametrize(
    ("config", "ruled_out", "allowed", "reason"),
    [
        (RED_HAT, pod("q"), pod(), "pod in integrations.frameworks"),
        (RED_HAT, SERVER, job("q", gpus=1), "pod in integrations.frameworks"),
        ({"integrations": {"frameworks": ["pod"]}}, job("q"), pod("q"), "batch/job in"),
        ({"manageJobsWithoutQueueName": True}, job(), job("q"), "manageJobsWithoutQueueName"),
        ({"featureGates": {"PartialAdmission": False}}, PARTIAL, job("q"), "PartialAdmission"),
        ({"featureGates": {"TopologyAwareScheduling": False}}, kueue_object("Topology"), PARTIAL, "Topology"),
        ({"resources": {"excludeResourcePrefixes": ["nvidia.com"]}}, job("q", gpus=1), job("q"), GPU),
        ({"resources": {"transformations": [{"input": GPU}]}}, job("q", gpus=1), job("q"), "transformations"),
        ({"waitForPodsReady": {"blockAdmission": True}}, job("q", ready=False), job("q"), "blockAdmission"),
        ({"waitForPodsReady": {"timeout": "4m59s"}}, job("q", gpus=1), job("q"), "300s or more, not 4m59s"),
        ({"multiKueue": {"dispatcherName": "x"}}, kueue_object("MultiKueueCluster"), job("q"), "dispatchers"),
        (
            {"objectRetentionPolicies": {"workloads": {"afterDeactivatedByKueue": "0s"}}},
            kueue_object("AdmissionCheck"),
            job("q"),
            "afterDeactivatedByKueue",
        ),
    ],
)
def test_objects_show_what_a_scenario_relies_on(config, ruled_out, allowed, reason):
    with pytest.raises(NotRun, match=reason):
        reliance.fit({}, ruled_out, config)
    reliance.fit({}, allowed, config)
    reliance.fit(config, ruled_out, config)  # It has asked for just that.
    reliance.fit({}, ruled_out | {"metadata": ruled_out["metadata"] | {"name": f"{WITNESS_PREFIX}1"}}, config)


def test_namespace_opts_in():
    demands = [{"key": "a", "operator": "In", "values": ["1", "2"]}, {"key": "b", "operator": "Exists"}]
    selector = {"matchLabels": {"c": "3"}, "matchExpressions": [*demands, {"key": "d", "operator": "DoesNotExist"}]}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n"}}
    reliance.fit({}, namespace, {"managedJobsNamespaceSelector": selector})
    assert namespace["metadata"]["labels"] == {"a": "1", "b": "true", "c": "3"}


@pytest.mark.parametrize(
    ("config", "mark", "reason"),
    [
        (RED_HAT, {"fairSharing": None, "featureGates": {"A": True}}, ""),
        ({"waitForPodsReady": {"timeout": "0s", "recoveryTimeout": "3m"}}, {}, ""),
        ({"fairSharing": {}}, {"fairSharing": None}, "fairSharing being unset"),
        ({"featureGates": {"A": False}}, {"featureGates": {"A": True}}, "A being true, not false"),
        ({}, {"integrations": {"frameworks": ["pod"]}}, "pod in"),
        ({"waitForPodsReady": {"timeout": "1h", "recoveryTimeout": "500ms"}}, {}, "recoveryTimeout"),
        ({"objectRetentionPolicies": {"workloads": {"afterFinished": "0s"}}}, {}, "afterFinished"),
        ({"managedJobsNamespaceSelector": {"matchLabels": {NAME: "only"}}}, {}, "a new namespace can match"),
    ],
)
def test_marks_and_what_every_scenario_relies_on(config, mark, reason):
    if reason:
        with pytest.raises(NotRun, match=reason):
            Kueue().require(config, [mark])
    Kueue(**config).require(config, [] if reason else [mark])


@pytest.mark.parametrize(
    ("asked", "found", "expected"),
    [
        ({}, {"fairSharing": {}, "resources": {"excludeResourcePrefixes": ["x"]}}, []),
        ({"featureGates": {"VisibilityOnDemand": True}, "metrics": {"enableClusterQueueResources": True}}, {}, []),
        ({"integrations": {"frameworks": ["batch/job"], "externalFrameworks": ["a"]}}, {}, []),
        ({"integrations": {"externalFrameworks": ["c"]}}, {}, ["integrations.externalFrameworks"]),
        ({"fairSharing": {}, "featureGates": {"A": False}}, {}, ["fairSharing", "featureGates.A"]),
        ({"waitForPodsReady": {"timeout": "2s"}}, {}, ["waitForPodsReady.timeout"]),
        ({}, {"waitForPodsReady": {"blockAdmission": True}}, ["waitForPodsReady.blockAdmission"]),
    ],
)
def test_someone_elses_kueue_must_have_what_is_asked_for(asked, found, expected):
    assert differences(asked, None, RED_HAT | found) == expected


def test_someone_elses_kueue_must_have_the_settings_of_a_given_file():
    given = RED_HAT | {"clientConnection": {"qps": 1}, "waitForPodsReady": {"timeout": "5m"}}
    assert differences({}, given, RED_HAT) == []
    assert differences({}, given | {"fairSharing": {}}, RED_HAT) == ["fairSharing"]
