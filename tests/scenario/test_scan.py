"""Conditions see states in the order in which they were, whatever order the watches deliver them in."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abeyance.history import Change
from abeyance.scenario.condition import Condition
from abeyance.scenario.scan import Scan

KINDS = ("Job", "Pod")


class StandInSession:
    """Watches that deliver when told to, and a fence that makes them all catch up."""

    def __init__(self, flips):
        state = dict.fromkeys(KINDS, False)
        self.undelivered, self.states = {kind: [] for kind in KINDS}, [dict(state)]
        for version, kind in enumerate(flips, 1):
            state[kind] = not state[kind]
            self.states.append(dict(state))
            metadata = {"name": kind, "uid": kind, "resourceVersion": str(version)}
            change = Change(0, "main", "changed", {"kind": kind, "metadata": metadata, "on": state[kind]})
            self.undelivered[kind].append(change)
        self.cursors = dict.fromkeys(KINDS, 0)
        self.records = []
        self.recorder = self.recording = self

    def deliver(self, kind):
        if self.undelivered[kind]:
            self.records.append(self.undelivered[kind].pop(0))
            self.cursors[kind] = self.records[-1].rv

    def complete_to(self, cluster, kinds):
        return min(self.cursors[kind] for kind in kinds)

    def fence(self, cluster, kinds):
        for kind in kinds:
            while self.undelivered[kind]:
                self.deliver(kind)
            self.cursors[kind] = len(self.states)

    def on(self, kind):
        about = SimpleNamespace(cluster=self.cluster)
        return Condition(
            kind, (about,), frozenset([kind]), lambda w: bool((c := w.by_uid("main", kind)) and c.object["on"])
        )


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(KINDS), max_size=8), st.lists(st.sampled_from(KINDS), max_size=8), st.integers(0, 8))
def test_first_moment_is_the_true_one(flips, deliveries, since):
    session, since = StandInSession(flips), min(since, len(flips))
    session.cluster = SimpleNamespace(name="main", session=session)
    truth = next((at for at, s in enumerate(session.states) if at >= since and s["Pod"] and not s["Job"]), None)
    scan = Scan(session.on("Pod") & ~session.on("Job"), since)
    for kind in deliveries:
        session.deliver(kind)
        assert scan.first() in (None, truth)
    scan.fence()
    assert scan.first() == truth


def test_condition_cannot_be_asserted():
    with pytest.raises(TypeError, match="eventually"):
        assert Condition("anything", (), frozenset(), lambda _: False)
