import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abeyance.errors import InputError
from abeyance.history import (
    Change,
    ClusterInfo,
    ComponentInfo,
    End,
    Gap,
    Header,
    History,
    Line,
    Note,
    Violation,
    encode,
    merge,
    read,
    write,
)
from abeyance.history.objects import dump_json


def change(t, rv, op="changed", cluster="main"):
    return Change(t, cluster, op, {"kind": "Pod", "metadata": {"name": "pöd", "uid": "u", "resourceVersion": str(rv)}})


HEADER = Header("s", {"main": ClusterInfo(components={"kueue": ComponentInfo("v0.17.8", config={"a": 1})})})
RECORDS = [
    change(0, 1),
    Note(1, "fault", "paused", data={"id": "1"}),
    Gap(2, "main", 1, "lost"),
    Violation(3, "never", "claim", "summary", (Line(3, "Pod p", "created"),)),
    End(4),
]
TEXT = "".join(map(encode, [HEADER, *RECORDS]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.jsonl"


def test_round_trip(path):
    write(History(HEADER, RECORDS), path)
    history = read(path)
    assert history.header == HEADER
    assert list(history.records) == list(history.records) == RECORDS


times, texts = st.floats(0, 1e6), st.text(max_size=8)
data = st.dictionaries(
    texts, st.recursive(st.none() | st.booleans() | st.integers() | texts, st.lists, max_leaves=3), max_size=2
)
metadata = st.fixed_dictionaries({"name": texts, "uid": texts, "resourceVersion": st.integers(0).map(str)})
objects = st.fixed_dictionaries({"kind": texts, "metadata": metadata, "spec": data})
lines = st.lists(st.builds(Line, times, texts, texts, st.none() | texts), max_size=2).map(tuple)
any_record = st.one_of(
    st.builds(Change, times, texts, st.sampled_from(["found", "changed", "deleted"]), objects, st.none() | texts),
    st.builds(Note, times, st.just("step"), texts, texts, data),
    st.builds(Gap, times, texts, st.integers(0), texts),
    st.builds(Violation, times, texts, texts, texts, lines, texts),
    st.builds(End, times),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.builds(Header, texts, st.just(HEADER.clusters), options=data), st.lists(any_record, max_size=5), st.data())
def test_any_history_survives_saving_and_any_cut_leaves_its_beginning(tmp_path_factory, header, records, draws):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    write(History(header, records), path)
    assert (read(path).header, list(read(path).records)) == (header, records)

    whole = path.read_bytes()
    cut = whole[: draws.draw(st.integers(len(encode(header)), len(whole)))]
    path.write_bytes(cut)
    left = list(read(path).records)
    assert left == records[: len(left)]
    assert len(left) >= cut.count(b"\n") - 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\n \n"])
def test_as_editors_save_it(path, encoding, newline):
    path.write_bytes(f"\n{TEXT}".replace("\n", newline).encode(encoding))
    assert list(read(path).records) == RECORDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace('{"type":"note"', "{oops"), r"saved\.jsonl, line 3: damaged"),
        (TEXT.replace('"type":"gap"', '"type":"hole"'), r"saved\.jsonl, line 4: damaged"),
        (TEXT.replace('"version":1', '"version":2'), "format 2.*upgrade"),
        (TEXT.replace('{"type":"note"', "[" * 100_000), r"saved\.jsonl, line 3: damaged"),
        ("", "empty"),
        ("[]", "not an Abeyance history"),
    ],
    ids=["syntax", "type", "newer", "deep", "empty", "foreign"],
)
def test_damage_is_named(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        list(read(path).records)


@pytest.mark.parametrize("text", ["plain", "größe", "\ud800"])
def test_any_text_can_be_dumped(text):
    assert dump_json({"text": text}) == json.dumps({"text": text}, separators=(",", ":")).encode()


def test_half_a_last_line_is_dropped(path):
    path.write_text(TEXT[:-5])
    assert list(read(path).records) == RECORDS[:-1]


def test_resource_versions_outrank_arrival():
    merged = merge([change(1, 8), change(2, 7), change(3, 9, "found"), change(0.5, 99, cluster="worker")])
    assert [(each.rv, each.t) for each in merged] == [(99, 0.5), (9, 1), (7, 1), (8, 1)]


def test_a_gap_follows_the_last_certain_change():
    gap = Gap(1, "main", 5, "lost")
    assert merge([change(1, 6), gap, change(1, 5)]) == [change(1, 5), gap, change(1, 6)]
