"""The wait for a view, on a stand-in for a cluster."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from views.campus import A, campus

from abeyance.errors import Inconclusive
from abeyance.scenario.findings import Broken
from abeyance.systems.views.invariants.facts import Reading, Subject
from abeyance.systems.views.scenario.agreement import Unreadable, View, agree


class StandInCluster:
    """Its own session. Changes in `late` are on the cluster, and reach the record only with a fence."""

    name, tag, slowest_write = "main", "", 0
    claiming = step = staticmethod(nullcontext)

    def __init__(self):
        self.session, self.story, self.late, self.notes, self.at_work = self, campus(), [], [], True
        self.recording = SimpleNamespace(note=lambda what, *_, **__: self.notes.append(what))

    def changes(self):
        return self.story.records

    def fence(self, *_):
        while self.late:
            self.late.pop()()
        return len(self.story.records)

    def check(self):
        pass

    def require_operators_at_work(self, *_):
        if not self.at_work:
            raise Inconclusive("kueue was not running")


def saying(cluster, *answers, about=A):
    """A view that gives these numbers of pending Workloads in turn, and then stays with the last."""
    left = list(answers)

    def read():
        answer = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(answer, Exception):
            raise answer
        reading = Reading({"ClusterQueue": {"pending": "PENDING"}}, [about])
        reading.say(A, "pending", answer)
        return reading

    return View("the view", cluster, read)


def failure(view):
    with pytest.raises(Broken) as caught:
        agree(view, within=0)
    return caught.value.violation(0).summary


def test_a_view_may_lag():
    cluster = StandInCluster()
    agree(saying(cluster, Unreadable("not yet"), 3, 0))
    assert cluster.notes == ["claim"]


def test_a_view_that_stays_wrong_fails():
    assert "ClusterQueue a: PENDING is shown as 3, but is 0" in failure(saying(StandInCluster(), 3))


def test_agreeing_with_a_record_that_is_behind_is_not_enough():
    cluster = StandInCluster()
    cluster.late.append(lambda: cluster.story.workload("new", "a"))
    assert "is shown as 0, but is 1" in failure(saying(cluster, 0))


@pytest.mark.parametrize("error", [Unreadable("it answered 500"), KeyError("500")])
def test_an_answer_that_cannot_be_read_fails(error):
    assert "500" in failure(saying(StandInCluster(), error))


def test_a_view_that_cannot_be_reached_is_inconclusive():
    with pytest.raises(Inconclusive, match="could not reach the view"):
        agree(saying(StandInCluster(), ConnectionRefusedError()))


def test_a_wrong_view_is_inconclusive_while_an_operator_is_stopped():
    cluster = StandInCluster()
    cluster.at_work = False
    with pytest.raises(Inconclusive, match="not running"):
        agree(saying(cluster, 3), within=0)


def test_a_view_with_nothing_to_show_proves_nothing():
    with pytest.raises(Inconclusive, match="proves nothing"):
        agree(saying(StandInCluster(), 0, about=Subject("ClusterQueue", "absent")))


def test_one_wrong_view_among_right_ones_fails():
    cluster = StandInCluster()
    with pytest.raises(Broken):
        agree(saying(cluster, 0), saying(cluster, 3), saying(cluster, 0), within=0)
    assert cluster.notes == []


def catching_up(cluster, *wrong):
    """A view that, at each look, shows this many queues that do not exist, and then stays with the last."""
    left = list(wrong)

    def read():
        reading = Reading({"ClusterQueue": {"pending": "PENDING"}}, [A])
        reading.say(A, "pending", 0)
        for ghost in range(left.pop(0) if len(left) > 1 else left[0]):
            reading.say(Subject("ClusterQueue", f"ghost-{ghost}"), "pending", 1)
        return reading

    return View("the view", cluster, read)


def test_a_view_that_is_still_catching_up_is_inconclusive():
    with pytest.raises(Inconclusive, match="still catching up"):
        agree(catching_up(StandInCluster(), *range(15, 0, -1)), within=0.5)


def test_a_view_that_goes_back_and_forth_fails():
    with pytest.raises(Broken):
        agree(catching_up(StandInCluster(), *[1, 2] * 20), within=0.3)
