"""A watch loses nothing, or says that it has."""

import json
import threading

import pytest
from recorder.stand_in_api import DROP, StandInApi, event

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.kube import Kube, Ref
from abeyance.recorder.stream import Stream


@pytest.fixture
def api(tmp_path):
    server = StandInApi(tmp_path)
    yield server
    server.close()


@pytest.fixture
def follow(api):
    streams = []

    def start(*answers, on_event=None):
        for answer in answers:
            api.script.put(answer)
        seen = []
        on_event = on_event or (lambda _, obj: seen.append(int(obj["metadata"]["resourceVersion"])))
        kube, pods = Kube(api.kubeconfig), Ref("v1", "Pod")
        streams.append(
            Stream(kube, pods, 10, on_event=on_event, on_gap=lambda after, _: seen.append(f"gap after {after}"))
        )
        return streams[0], seen

    yield start
    streams[0].stop()


def test_dropped_watch_resumes_where_it_was(api, follow):
    half = event("MODIFIED", 12)[:20]
    stream, seen = follow([event("ADDED", 11), half, DROP], [event("MODIFIED", 12), event("DELETED", 13)])
    stream.reach(13)
    assert seen == [11, 12, 13]
    assert [api.asked.get(), api.asked.get()] == [10, 11]


def test_events_split_and_joined_across_chunks_arrive_whole(follow):
    joined = event("ADDED", 11) + event("MODIFIED", 12)
    stream, seen = follow([joined[:30], joined[30:]])
    stream.reach(12)
    assert seen == [11, 12]


def test_bookmark_moves_the_cursor_and_is_no_change(api, follow):
    stream, seen = follow([event("BOOKMARK", 40)])
    stream.reach(40)
    assert seen == []
    assert [api.asked.get(), api.asked.get()] == [10, 40]


EXPIRED = json.dumps({"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}).encode()


@pytest.mark.parametrize("loss", [EXPIRED + b"\n", b"{not json\n"], ids=["compacted", "corrupt"])
def test_loss_is_a_gap(api, follow, loss):
    api.version = 50
    stream, seen = follow([event("ADDED", 11), loss], [event("MODIFIED", 51)])
    stream.reach(51)
    assert seen == [11, "gap after 11", 51]


def test_fence_without_a_marker_delivers_what_a_stalled_watch_holds_back(api, follow):
    stream, seen = follow()
    api.asked.get()
    api.version = 20
    api.script.put([event("ADDED", 11), event("DELETED", 12), event("BOOKMARK", 20)])
    stream.catch_up()
    assert (seen, stream.cursor) == ([11, 12], 20)


def test_watch_that_does_not_catch_up_is_inconclusive(follow, monkeypatch):
    monkeypatch.setattr(timeouts, "FENCE", 0.05)
    stream, _ = follow()
    with pytest.raises(Inconclusive, match="did not catch up"):
        stream.reach(11)


def test_error_in_the_thread_is_raised_in_the_caller(follow):
    stream, _ = follow([event("ADDED", 11)], on_event=lambda *_: 1 / 0)
    with pytest.raises(Inconclusive, match="ZeroDivisionError"):
        stream.reach(11)


def busy(seconds):
    status = {"code": 429, "message": "storage is (re)initializing", "details": {"retryAfterSeconds": seconds}}
    return [json.dumps({"type": "ERROR", "object": status}).encode() + b"\n"]


@pytest.mark.parametrize(("headers", "answers"), [(["7", "3600"], []), ([], [busy(7), busy(3600)])])
def test_busy_server_is_left_alone_as_long_as_it_asks_up_to_a_limit(api, follow, monkeypatch, headers, answers):
    pauses, wait = [], threading.Event.wait

    def note(event, timeout=None):
        return wait(event) if timeout is None else pauses.append(timeout)

    monkeypatch.setattr(threading.Event, "wait", note)
    api.busy = list(headers)
    stream, seen = follow(*answers, [event("ADDED", 11)])
    stream.reach(11)
    assert (pauses, seen) == ([7, timeouts.WATCH], [11])


def test_watch_that_is_waiting_its_turn_is_inconclusive_and_stops(api, follow, monkeypatch):
    monkeypatch.setattr(timeouts, "FENCE", 0.3)
    api.busy = ["3600"]
    stream, _ = follow([event("ADDED", 11)])
    api.asked.get()
    with pytest.raises(Inconclusive, match="did not catch up"):
        stream.reach(11)
    stream.stop()
    assert api.asked.empty()


def test_fence_outlasts_a_busy_moment(api, follow):
    stream, seen = follow()
    api.asked.get()
    api.version, api.busy = 11, ["1"]
    api.script.put(busy(1))
    api.script.put([event("ADDED", 11)])
    stream.catch_up()
    assert seen == [11]
