"""What a watch could not resume is read back exactly, or not at all."""

import pytest

from abeyance.kube import ApiError, Ref
from abeyance.recorder.replay import replay


class StandInStore:
    """Each state maps a UID to the version at which that object last changed."""

    def __init__(self, states):
        self.states = states

    def path(self, _):
        return ""

    def request(self, *_, query):
        version = query["resourceVersion"]
        if version not in self.states:
            raise ApiError(410, "compacted")
        items = [{"metadata": {"uid": uid, "resourceVersion": str(at)}} for uid, at in self.states[version].items()]
        return {"metadata": {"resourceVersion": str(version)}, "items": items}


STATES = {10: {"a": 3}, 11: {"a": 3, "b": 11}, 12: {"a": 3}, 13: {"a": 3}, 14: {"a": 14}}


def test_what_came_and_went_is_read_back():
    events = replay(StandInStore(STATES), Ref("v1", "Pod"), 10, 14)
    seen = [(type_, obj["kind"], *obj["metadata"].values()) for type_, obj in events]
    assert seen == [("ADDED", "Pod", "b", "11"), ("DELETED", "Pod", "b", "12"), ("MODIFIED", "Pod", "a", "14")]


@pytest.mark.parametrize("missing", [10, 12])
def test_one_missing_revision_leaves_a_gap(missing):
    states = {version: state for version, state in STATES.items() if version != missing}
    assert replay(StandInStore(states), Ref("v1", "Pod"), 10, 14) is None
