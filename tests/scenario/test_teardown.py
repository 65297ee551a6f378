"""The order in which a scenario's objects are removed, against a stand-in for the cluster."""

from types import SimpleNamespace

import pytest

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Change
from abeyance.kube import Ref
from abeyance.scenario.teardown import tear_down
from abeyance.systems.kueue.install.component import Kueue


def made(kind, **metadata):
    metadata |= {"name": "one", "uid": kind, "resourceVersion": "1"}
    return {"apiVersion": "test/v1", "kind": kind, "metadata": metadata}


class StandInCluster:
    """An object goes one wait after it is deleted, unless it has a finalizer. The Workload follows its Job."""

    name = "main"

    def __init__(self, **job):
        own = [made("ResourceFlavor"), made("ClusterQueue"), made("Job", **job)]
        workload = made("Workload", ownerReferences=[{"kind": "Job", "uid": "Job"}])
        self.created = list(map(Ref.of, own))
        self.live = {each["kind"]: each for each in [*own, workload]}
        self.records = [Change(0, self.name, "created", each) for each in self.live.values()]
        #: For each kind that was deleted, the kinds that were live then.
        self.deleted = {}
        self.kube = SimpleNamespace(delete=lambda ref: self.deleted.setdefault(ref.kind, set(self.live)))
        lease = SimpleNamespace(kept=False, backend=SimpleNamespace(borrowed=False))
        recorder = SimpleNamespace(watched=Kueue.watches)
        self.session = SimpleNamespace(recording=self, recorder=recorder, lease=lease, operators={})

    def await_more(self, *_):
        for kind in self.live.keys() & {*self.deleted, *([] if "Job" in self.live else ["Workload"])}:
            if "finalizers" not in self.live[kind]["metadata"]:
                self.records.append(Change(0, self.name, "deleted", self.live.pop(kind)))


def test_queues_and_flavors_are_deleted_once_their_users_have_gone():
    tear_down(cluster := StandInCluster())
    assert not cluster.live
    assert cluster.deleted["ClusterQueue"] == {"ClusterQueue", "ResourceFlavor"}
    assert cluster.deleted["ResourceFlavor"] == {"ResourceFlavor"}


def test_what_only_waits_its_turn_is_not_blamed(monkeypatch):
    monkeypatch.setattr(timeouts, "TEARDOWN", 0.01)
    with pytest.raises(Inconclusive, match=r"still has Job one \(finalizers: example.com/stay\); Workload one$"):
        tear_down(StandInCluster(finalizers=["example.com/stay"]))
