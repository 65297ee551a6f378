import pytest

from abeyance.history import Change
from abeyance.scenario.progress import still_starting


def pod(phase="Pending", node="node", waiting=None, **metadata):
    containers = [{"state": {"waiting": {"reason": waiting}}}] if waiting else []
    status = {"phase": phase, "containerStatuses": containers}
    metadata |= {"name": "pod", "uid": "pod", "resourceVersion": "1"}
    obj = {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": node}, "status": status}
    return Change(t=0, cluster="main", op="changed", object=obj)


@pytest.mark.parametrize("slow", [pod(), pod(waiting="ContainerCreating")])
def test_pod_that_its_node_has_yet_to_start_is_found(slow):
    assert still_starting([pod("Running"), slow]) is slow


def test_no_other_pod_excuses_an_operator():
    others = [pod("Running"), pod("Failed"), pod(node=None), pod(waiting="ErrImagePull"), pod(deletionTimestamp="now")]
    assert still_starting(others) is None
