"""Nodes, namespaces and the other kinds that make up a cluster are recorded without being disturbed."""

import json
from dataclasses import dataclass
from typing import ClassVar

import pytest
from scenario.stand_in_backend import Api, StandInComponent

from abeyance.backends import SCENARIO_LABEL
from abeyance.environments import Environment
from abeyance.errors import Inconclusive, NotRun
from abeyance.history import FOREIGN_POD, Change
from abeyance.judge.requests import pod_requests
from abeyance.kube import ApiError, Ref
from abeyance.recorder import NODES, Watched
from abeyance.systems.kueue.install.configuration import take_gates
from abeyance.systems.kueue.invariants.model import State


@dataclass(frozen=True)
class WithNodes(StandInComponent):
    watches: ClassVar = (NODES, Watched("v1", "Namespace", {}))


@pytest.fixture
def session(begin):
    return begin(Environment((WithNodes(),)))


def add_node(cluster, name="n1"):
    metadata = {"name": name, "labels": {SCENARIO_LABEL: cluster.session.tag}}
    return Ref.of(cluster.kube.create({"apiVersion": "v1", "kind": "Node", "metadata": metadata}))


def strangers_pod(node):
    container = {"name": "payroll", "image": "corp/payroll", "resources": {"requests": {"cpu": "2"}}}
    metadata = {"name": "payroll", "namespace": "finance", "labels": {"app": "payroll"}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"nodeName": node, "containers": [container]},
    }


def changes(session, kind):
    session.fence("main")
    return [each for each in session.recording.records if isinstance(each, Change) and each.kind == kind]


def test_fence_of_nodes_neither_writes_nor_waits_for_a_bookmark(session, cluster, monkeypatch):
    add_node(cluster)
    present = int(cluster.kube.create(strangers_pod("elsewhere"))["metadata"]["resourceVersion"])
    monkeypatch.setattr(cluster.kube, "watch", lambda *_, **__: pytest.fail("it asked for a bookmark"))
    assert session.fence("main", ["Node"]) == present == len(cluster.kube.events)


@pytest.mark.parametrize("act", [lambda kube, ref: kube.patch(ref, {"spec": {"unschedulable": True}}), Api.delete])
def test_fence_waits_for_a_lagging_watch(session, cluster, meanwhile, act):
    node = add_node(cluster)
    session.fence("main")
    cluster.kube.lagging.add("Node")
    act(cluster.kube, node)
    with meanwhile(lambda _: cluster.kube.catch_up(), every=0.2):
        assert len(changes(session, "Node")) == 2


def test_node_that_came_and_went_behind_a_fence_is_a_gap(session, cluster):
    cluster.kube.lagging.add("Node")
    cluster.kube.delete(add_node(cluster))
    session.fence("main")
    cluster.kube.catch_up()
    add_node(cluster, "n2")
    session.fence("main")
    with pytest.raises(Inconclusive, match="came and went"):
        session.check()


def test_heartbeats_are_left_out(session, cluster):
    node = add_node(cluster)
    for beat, ready in enumerate(["True", "True", "True", "False"]):
        condition = {"type": "Ready", "status": ready, "lastHeartbeatTime": str(beat)}
        cluster.kube.patch(node, {"status": {"conditions": [condition]}})
    assert [each.object["status"]["conditions"][0]["status"] for each in changes(session, "Node")[1:]] == [
        "True",
        "False",
    ]


def test_strangers_pod_counts_and_tells_nothing_of_its_owner(session, cluster):
    add_node(cluster)
    session.fence("main")
    pod = Ref.of(cluster.kube.create(strangers_pod("n1")))
    cluster.kube.patch(pod, {"status": {"phase": "Running"}})
    (seen,) = changes(session, FOREIGN_POD)
    assert [pod_requests(each.object["spec"]) for each in State({}, [seen]).pods_on("n1")] == [{"cpu": 2}]
    cluster.kube.delete(pod)
    assert not State({}, changes(session, FOREIGN_POD)).pods_on("n1")
    session.conclude()
    saved = session.recording.path.read_text()
    assert "payroll" not in saved
    assert "finance" not in saved
    assert '"cpu":"2"' in saved.replace(" ", "")


def test_pods_that_were_on_a_leased_node_are_found(session, cluster, monkeypatch):
    there = cluster.kube.create(strangers_pod("n1"))
    session.fence("main")
    monkeypatch.setattr(cluster.kube, "list", lambda ref, fields="": ([there] if fields else [], 99))
    session.recording.take_nodes("main", cluster.kube, ["n1"])
    assert [each.op for each in changes(session, FOREIGN_POD)] == ["found"]


def test_teardown_leaves_nodes_namespaces_and_strangers_pods(session, cluster):
    node = add_node(cluster)
    session.fence("main")
    pod = Ref.of(cluster.kube.create(strangers_pod("n1")))
    assert [each.name for each in changes(session, "Namespace")] == [session.tag]
    judgement = session.conclude()
    session.close()
    assert "teardown" not in json.dumps(session.reconsider(judgement).doubts)
    assert {node, pod} <= set(cluster.kube.objects)


def test_kind_that_may_not_be_watched_is_not_recorded(begin, monkeypatch):
    watch = Api.watch

    def forbidding(api, ref, **options):
        if ref.kind == "Node":
            raise ApiError(403, "forbidden")
        return watch(api, ref, **options)

    monkeypatch.setattr(Api, "watch", forbidding)
    session = begin(Environment((WithNodes(),)))
    assert session.fence("main")
    assert session.recording.header.options["kinds"] == ["Job", "LimitRange", "Namespace", "Pod"]
    with pytest.raises(NotRun, match="Node"):
        session.fence("main", ["Node"])


@pytest.mark.parametrize("flag", [["--feature-gates=A=true,B=false"], ["--feature-gates", "A=true, B=false"]])
def test_gates_are_taken_from_the_flag(flag):
    container = {"command": ["/manager"], "args": ["--config=c", *flag, "-v=2"]}
    assert take_gates(container, "file") == {"A": True, "B": False}
    assert container == {"command": ["/manager"], "args": ["--config=c", "-v=2"]}
