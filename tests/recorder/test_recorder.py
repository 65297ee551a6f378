"""The watches of a whole cluster and their recording, against the stand-in API server."""

import pytest
from scenario.stand_in_backend import Api

from abeyance.errors import Inconclusive, SetupError
from abeyance.history import Change, End, Header, read
from abeyance.kube import ApiError
from abeyance.recorder import CORE_KINDS
from abeyance.recorder.recorder import Recorder
from abeyance.recorder.recording import Recording
from abeyance.recorder.redactor import Redactor


def pod(name):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}}


def seen(records):
    return [(each.op, each.name) for each in records if isinstance(each, Change)]


@pytest.fixture
def api():
    api = Api()
    api.create(pod("earlier"))
    return api


@pytest.fixture
def recorder(api, tmp_path):
    recorder = Recorder({"main": api}, CORE_KINDS)
    recorder.recording = Recording(Header("test", {}), tmp_path / "history.jsonl", None, Redactor())
    yield recorder
    recorder.recording.order({"main": 0}, {})
    recorder.recording.seal()
    recorder.stop()


def test_what_was_there_is_found_but_for_the_markers(recorder):
    recorder.find_existing()
    assert seen(recorder.recording.records) == [("found", "earlier")]


def test_quiet_fence_catches_up_a_lagging_watch_and_writes_nothing(api, recorder):
    api.lagging.add("Pod")
    api.create(pod("late"))
    version = len(api.events)
    assert recorder.fence("main", quietly=True) == version == len(api.events)
    assert seen(recorder.recording.records) == [("created", "late")]


def test_fence_does_without_a_marker_that_is_refused(api, recorder):
    def refuse(verb, _):
        if verb == "patch":
            raise ApiError(500, "the webhook is down")

    api.on_request = refuse
    version = int(api.create(pod("one"))["metadata"]["resourceVersion"])
    assert recorder.fence("main") == version


def test_sealed_history_ends_where_every_watch_is_complete(api, recorder):
    api.create(pod("within"))
    complete = recorder.fence("main")
    api.create(pod("beyond"))
    recorder.fence("main")
    recorder.recording.order({"main": complete}, {})
    recorder.recording.seal()
    records = list(read(recorder.recording.path).records)
    assert seen(records) == [("created", "within")]
    assert isinstance(records[-1], End)


def test_gap_makes_the_recording_inconclusive(recorder):
    recorder.recording.gap("main", 3, "too old")
    with pytest.raises(Inconclusive, match="has a gap: too old"):
        recorder.recording.check()


def test_kinds_in_several_stores_are_refused(api):
    api.revision = lambda ref: 900 if ref.kind == "Pod" else 5
    with pytest.raises(SetupError, match="several stores"):
        Recorder({"main": api}, CORE_KINDS)
