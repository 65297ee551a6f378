"""A known lost wake-up excuses a Workload that it has stranded, and no other."""

import pytest
from invariants.story import pod_spec
from invariants.test_modelled import TAINT, Setup

from abeyance.judge.defects import defect_anywhere
from abeyance.systems.kueue.invariants.progress import WhatFitsIsAdmitted


def excuse(s):
    s.wait()
    s.wait()
    (violation,) = s.judge(invariants=[WhatFitsIsAdmitted]).violations
    defect = defect_anywhere(violation, s.header)
    return defect and defect.id


def refuse(s, name, message):
    s.status(name, QuotaReserved={"status": "False", "message": message})


@pytest.mark.parametrize("deleted", [True, False])
def test_quota_freed_from_a_deleted_local_queue(deleted):
    s = Setup()
    s.queue()
    s.create("LocalQueue", "to-old", {"clusterQueue": "q"})
    s.workload("holder", "old")
    s.reserve("holder")
    s.workload("wl")
    refuse(s, "wl", "insufficient unused quota")
    if deleted:
        s.delete("to-old")
    s.status("holder", Finished=True)
    assert excuse(s) == ("kueue-deleted-local-queue" if deleted else None)


@pytest.mark.parametrize("edited", [True, False])
def test_flavor_that_is_edited(edited):
    s = Setup()
    s.edit("f", nodeTaints=[TAINT])
    s.queue()
    s.workload("wl", pod=None if edited else pod_spec(tolerations=[TAINT]))
    refuse(s, "wl", "untolerated taint")
    if edited:
        s.edit("f", nodeTaints=None)
    assert excuse(s) == ("kueue-13734" if edited else None)


@pytest.mark.parametrize("squatted", [True, False])
def test_node_that_an_unqueued_pod_leaves(squatted):
    s = Setup()
    s.topology(n1="a")
    if squatted:
        s.pod(owner=None, nodeName="n1")
    s.gang("wl", 2)
    refuse(s, "wl", "topology t allows to fit only 1")
    if squatted:
        s.delete("pod")
    assert excuse(s) == ("kueue-13773" if squatted else None)
