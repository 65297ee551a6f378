"""`cluster.apply`, and nodes that are asked for by what they have."""

import pytest

from abeyance import GPU, Node, NodeWith, has_status
from abeyance.backends.topology import ClusterPlan, Topology
from abeyance.errors import InputError, NotRun
from abeyance.kube import ApiError, Ref
from abeyance.scenario.findings import Broken
from abeyance.scenario.names import unique

QUEUES = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: work, namespace: speech}
spec:
  clusterQueue: speech
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: research
  namespaceSelector:
    matchLabels: {group: speech}
    matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [speech, default]}]
  resourceGroups: [{flavors: [{name: fast, resources: [{name: cpu}]}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: fast}
"""


def job(name, priority):
    spec = {"template": {"spec": {"containers": [], "priorityClassName": priority}}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}


def priority_class(name):
    return {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}}


def test_names_and_references_become_the_scenarios_own(cluster):
    applied, own = cluster.apply(QUEUES), cluster.unique
    assert [each.kind for each in applied] == ["ResourceFlavor", "ClusterQueue", "LocalQueue"]
    assert (applied["speech/work"].namespace, applied["work"].name) == (own("speech"), "work")
    assert applied["work"].read()["spec"] == {"clusterQueue": applied["speech"].name}
    spec = applied["speech"].read()["spec"]
    assert spec["cohortName"] == own("research")
    assert spec["resourceGroups"] == [{"flavors": [{"name": own("fast"), "resources": [{"name": "cpu"}]}]}]
    assert spec["namespaceSelector"]["matchLabels"] == {"group": "speech"}
    assert spec["namespaceSelector"]["matchExpressions"][0]["values"] == [own("speech"), cluster.namespace]


def test_references_follow_in_patches(cluster, monkeypatch):
    queue, sent = cluster.apply(QUEUES)["speech"], []
    monkeypatch.setattr(cluster, "patch", lambda _, __, body, **___: sent.append(body))
    queue.patch({"spec": {"cohortName": "other"}})
    queue.patch([{"op": "add", "path": "/spec/resourceGroups/0/flavors/-", "value": {"name": "slow"}}])
    assert sent[0]["spec"]["cohortName"] == cluster.unique("other")
    assert sent[1][0]["value"] == {"name": cluster.unique("slow")}


def test_class_that_the_cluster_has_keeps_its_name_unless_the_scenario_has_one(cluster):
    for name in ("theirs", "both"):
        cluster.kube.create(priority_class(name))
    cluster.apply(priority_class("both"))
    jobs = cluster.apply([job(name, name) for name in ("theirs", "both", "later")])
    named = [each.read()["spec"]["template"]["spec"]["priorityClassName"] for each in jobs]
    assert named == ["theirs", cluster.unique("both"), cluster.unique("later")]


def test_applying_again_updates(cluster):
    first = cluster.apply(QUEUES)["speech"]
    again = cluster.apply(QUEUES.replace("  cohortName: research\n", "  stopPolicy: Hold\n"))["speech"]
    spec = again.read()["spec"]
    assert (again.uid, spec["stopPolicy"], spec.get("cohortName")) == (first.uid, "Hold", None)


def test_name_that_two_objects_share_needs_its_kind(cluster):
    applied = cluster.apply(QUEUES, job("work", ""))
    assert applied["Job", "work"].namespace == cluster.namespace
    with pytest.raises(KeyError, match="may mean"):
        applied["work"]
    with pytest.raises(KeyError, match="did you mean 'speech'"):
        applied["speach"]


def test_mistakes_name_the_file_and_line(cluster, tmp_path):
    (file := tmp_path / "queues.yaml").write_text(QUEUES)
    with pytest.raises(InputError, match=f"the text:1: LocalQueue speech/work is also at {file}:1"):
        cluster.apply(file, QUEUES)

    def refuse(verb, ref):
        if ref.kind == "ClusterQueue":
            raise ApiError(400, 'strict decoding error: unknown field "spec.cohortName"')

    cluster.kube.on_request = refuse
    with pytest.raises(InputError, match=f"{file}:11: .*unknown field"):
        cluster.apply(file)


def test_wait_that_fails_names_a_reference_to_nothing(session, cluster):
    work = cluster.apply(QUEUES.replace("clusterQueue: speech", "clusterQueue: speach"), job("j", ""))["j"]
    with pytest.raises(Broken):
        cluster.eventually(has_status(work, active=1), within=0.05)
    (violation,) = session.conclude().violations
    assert violation.hint.startswith("the text:5: LocalQueue speech/work names ClusterQueue 'speach'")
    assert violation.hint.endswith("did you mean 'speech'?")


def test_teardown_removes_what_was_applied(session, cluster):
    cluster.apply(QUEUES)
    session.close()
    assert cluster.kube.list(Ref("", "ClusterQueue"))[0] == []


def test_long_names_stay_within_their_limit_and_apart():
    names = {unique("ab-123456", "n" * 62 + last) for last in "ab"}
    assert [len(each) for each in names] == [63, 63]


def test_gpu_node_is_found_whatever_its_group_is_called():
    groups = [Node(name="small", resources={GPU: "1"}), Node(name="big", resources={GPU: "8"}, taints=["x:NoSchedule"])]
    plan = ClusterPlan(name="main", nodes=[Node(name="plain"), *groups])
    (found,) = plan.groups_for([NodeWith(name="gpu", resources={GPU: "2"})])
    assert (found.name, found.resources, found.tolerations()[0]["key"]) == ("gpu", {GPU: "8"}, "x")
    with pytest.raises(NotRun, match=f"has no node with 9 {GPU}"):
        Topology(name="single", clusters=[plan]).require([NodeWith(name="gpu", resources={GPU: "9"})])
