"""Leased nodes keep their fake devices. A dict stands in for the API server."""

from types import SimpleNamespace

from abeyance.backends.in_cluster.nodes import NodePool
from abeyance.backends.topology import Node
from abeyance.waiting import poll

GPU = "example.com/gpu"


def test_resource_that_a_restarted_kubelet_has_zeroed_is_put_back(tmp_path):
    node = {"metadata": {"name": "a"}, "status": {"capacity": {}}}

    def patch(ref, body, status=False):
        node["status"]["capacity"] |= body["status"]["capacity"] if status else {}

    pool = NodePool(SimpleNamespace(get=lambda ref: node, patch=patch), tmp_path, "owner")
    with pool.claim(["a"], "tag", [Node(name="gpu", resources={GPU: "2"})]):
        assert node["status"]["capacity"] == {GPU: "2"}
        node["status"]["capacity"][GPU] = "0"
        poll("the resource to come back", lambda: node["status"]["capacity"] == {GPU: "2"})
