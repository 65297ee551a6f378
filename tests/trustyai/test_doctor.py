"""`abeyance doctor --kubeconfig`, on a stand-in for the API server's answers."""

import json

import pytest

from abeyance.systems.trustyai.doctor import examine
from abeyance.systems.trustyai.kinds import FRAMEWORK

from . import stand_in


class StandInCluster:
    def __init__(self, services="LMES,JOB_MGR", kueue=True, frameworks=(FRAMEWORK,), verbs=("get", "list", "watch")):
        self.frameworks, self.verbs = frameworks, verbs
        pod = {"containers": [{}], "serviceAccountName": "kueue", "volumes": [{"configMap": {"name": "settings"}}]}
        manager = {
            "metadata": {"name": "kueue-controller-manager", "namespace": "queueing"},
            "spec": {"template": {"spec": pod}},
            "status": {"availableReplicas": 1},
        }
        self.deployments = [stand_in.objects(services)[-1]] * bool(services) + [manager] * kueue

    def list(self, ref):
        return self.deployments, 1

    def get(self, ref):
        config = {"integrations": {"externalFrameworks": self.frameworks}}
        return {"data": {"controller_manager_config.yaml": json.dumps(config)}}

    def create(self, review):
        assert (review["kind"], review["spec"]["user"]) == (
            "SubjectAccessReview",
            "system:serviceaccount:queueing:kueue",
        )
        return {"status": {"allowed": review["spec"]["resourceAttributes"]["verb"] in self.verbs}}


def test_a_sound_cluster_lacks_nothing():
    assert [each.remedy for each in examine(StandInCluster())] == [""] * 4


@pytest.mark.parametrize(
    ("cluster", "subject", "found", "fix"),
    [
        ({"services": "TAS,LMES"}, "JOB_MGR", "--enable-services TAS,LMES", "overlays/odh-kueue"),
        ({"services": ""}, "TrustyAI", "no operator", "install"),
        ({"kueue": False}, "Kueue", "not found", "install Kueue"),
        ({"frameworks": []}, "externalFrameworks", "no entry", "ConfigMap queueing/settings"),
        ({"frameworks": ["trustyai.opendatahub.io/lmevaljob"]}, "externalFrameworks", "matches no kind", FRAMEWORK),
        ({"verbs": ["get"]}, "Kueue reads LMEvalJobs", "may not list, watch", "--serviceaccount=queueing:kueue"),
    ],
)
def test_each_fault_is_named_with_its_fix(cluster, subject, found, fix):
    (line,) = [each for each in examine(StandInCluster(**cluster)) if each.remedy]
    assert line.subject == subject
    assert found in line.found
    assert fix in line.remedy
