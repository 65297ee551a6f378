"""Fences that count resource versions, against the stand-in API server."""

import json
import threading

import pytest
from scenario.stand_in_backend import Api

from abeyance import timeouts
from abeyance.history import Change, Header
from abeyance.recorder import CORE_KINDS
from abeyance.recorder.audit import AuditLog
from abeyance.recorder.recorder import Recorder
from abeyance.recorder.recording import Recording
from abeyance.recorder.redactor import Redactor
from abeyance.recorder.tally import Tally


def make(api, kind, name):
    obj = api.create({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "default"}})
    return int(obj["metadata"]["resourceVersion"])


def names(recorder):
    return [each.name for each in recorder.recording.records if isinstance(each, Change)]


@pytest.fixture
def api():
    return Api()


@pytest.fixture
def recorder(api, tmp_path):
    recorder = Recorder({"main": api}, CORE_KINDS, counts=True)
    recorder.recording = Recording(Header("test", {}), tmp_path / "history.jsonl", None, Redactor())
    yield recorder
    recorder.recording.seal()
    recorder.stop()


def test_fence_writes_nothing_when_every_version_has_arrived(api, recorder, monkeypatch):
    monkeypatch.setattr(timeouts, "COUNTED", 60)
    for kind in ("Pod", "Event", "Job", "ServiceAccount"):
        last = make(api, kind, kind.lower())
    assert recorder.fence("main") == last == len(api.events)
    assert sorted(names(recorder)) == ["job", "pod"]


def test_later_change_of_another_kind_does_not_vouch_for_a_lagging_watch(api, recorder):
    api.lagging.add("Pod")
    late = make(api, "Pod", "late")
    last = make(api, "Job", "prompt")
    assert recorder.fence("main", ["Job"], quietly=True) >= last
    assert recorder.complete_to("main") == late - 1
    assert recorder.fence("main", quietly=True) == last
    assert names(recorder) == ["prompt", "late"]


def test_markers_cross_the_hole_that_an_unwatched_kind_leaves_and_counting_goes_on(api, recorder, monkeypatch):
    hole = make(api, "Secret", "unwatched")
    assert recorder.complete_to("main") == hole - 1
    assert recorder.fence("main") > hole
    assert len(api.events) == hole + len(CORE_KINDS)

    monkeypatch.setattr(timeouts, "COUNTED", 60)
    last = make(api, "Pod", "afterwards")
    assert recorder.fence("main") == last == len(api.events)


def test_what_is_found_is_not_counted(api, recorder):
    api.lagging.add("Pod")
    late = make(api, "Pod", "late")
    recorder.find_existing()
    assert recorder.complete_to("main") == late - 1


def test_count_stops_at_each_hole_in_whatever_order_versions_arrive():
    tally = Tally()
    for version in (5, 2, 8, 3, 6):
        tally.add(version)
    assert [tally.extend(each) for each in range(9)] == [0, 3, 3, 3, 6, 6, 6, 8, 8]
    tally.add(4)
    assert [tally.extend(each) for each in range(9)] == [0, 6, 6, 6, 6, 6, 6, 8, 8]


def test_change_that_arrives_before_its_audit_entry_gets_its_writer(api, recorder, tmp_path, monkeypatch):
    monkeypatch.setattr(timeouts, "AUDITED", 60)
    audit = AuditLog(log := tmp_path / "audit.log")
    version = make(api, "Pod", "quick")
    entry = {"verb": "create", "user": {"username": "someone"}, "responseStatus": {"code": 201}}
    entry["responseObject"] = {"metadata": {"resourceVersion": str(version)}}
    complete = recorder.fence("main")
    threading.Timer(0.05, log.write_text, [json.dumps(entry) + "\n"]).start()
    assert [each.by for each in recorder.recording.order({"main": complete}, {"main": audit})] == ["someone"]


@pytest.mark.parametrize(("answered", "by"), [("8", "collector"), ("6", None)])
def test_pod_that_is_marked_and_removed_in_one_request_has_that_writer(tmp_path, answered, by):
    audit = AuditLog(log := tmp_path / "audit.log")
    entry = {"verb": "delete", "user": {"username": "collector"}, "responseStatus": {"code": 200}}
    entry["objectRef"] = {"resource": "pods", "namespace": "ns", "name": "going"}
    log.write_text(json.dumps(entry | {"responseObject": {"metadata": {"resourceVersion": answered}}}) + "\n")
    metadata = {"name": "going", "namespace": "ns", "uid": "1", "resourceVersion": "7", "deletionGracePeriodSeconds": 0}
    audit.attribute([marked := Change(0, "main", "changed", {"kind": "Pod", "metadata": metadata})])
    assert marked.by == by
