"""Which changes after a restart are held against the operator."""

from abeyance.explore.restarting import first_decision
from abeyance.history import Change, World

RESERVED = {"conditions": [{"type": "QuotaReserved", "status": "True"}], "admission": {"clusterQueue": "q"}}


def change(kind, op="changed", **fields):
    metadata = {"name": "a", "namespace": "n", "uid": kind, "resourceVersion": "1"}
    return Change(0, "main", op, {"kind": kind, "metadata": metadata, "spec": {}, **fields})


def blamed(*changes):
    world = World()
    for each in (change("Workload"), change("Job", spec={"suspend": True}), change("Pod")):
        world.apply(each)
    found = first_decision(world, changes)
    return found and found[1].kind


def test_decision_after_a_restart_is_blamed():
    assert blamed(change("ClusterQueue"), change("Workload", status=RESERVED)) == "Workload"
    assert blamed(change("Workload", "deleted")) == "Workload"
    assert blamed(change("Job", spec={"suspend": False})) == "Job"


def test_new_message_is_not():
    waiting = {"conditions": [{"type": "QuotaReserved", "status": "False", "message": "still no room"}]}
    assert not blamed(change("Workload", status=waiting))


def test_what_follows_a_pod_or_a_job_is_not():
    for cause in (change("Pod", "deleted"), change("Job", spec={"suspend": True}, status={"succeeded": 1})):
        assert not blamed(cause, change("Workload", status=RESERVED))
