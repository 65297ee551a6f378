"""Files as people paste them, and files past the limits."""

import pytest

from abeyance.artifacts import manifests
from abeyance.backends import Topology
from abeyance.errors import InputError
from abeyance.files import parse_yaml, read_lines, read_pasted, read_text, reading
from abeyance.files.documents import MAX_DEPTH
from abeyance.settings import Settings

TOPOLOGY = "name: single\nclusters:\n  - name: main\n    nodes:\n      - name: cpu\n"
PASTES = {
    "fenced": lambda text: f"\n```yaml\n{text}```\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_pasted_file_reads_as_a_clean_one(tmp_path, monkeypatch, paste):
    monkeypatch.chdir(tmp_path)
    for name, text in {"clean": TOPOLOGY, "pasted": paste(TOPOLOGY), "abeyance.toml": paste("strict = true\n")}.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert Topology.read(tmp_path / "pasted") == Topology.read(tmp_path / "clean")
    assert Settings.load({}).strict


def test_pasting_changes_no_value_and_no_line_number(tmp_path):
    (tmp_path / "pasted").write_text("```\nsize:\xa01\xa0kB\n```", "utf-8")
    assert read_pasted(tmp_path / "pasted") == "\nsize: 1\xa0kB\n"


def test_manifests_are_read_as_kubectl_reads_them(tmp_path):
    spec = "{mode: 0644, id: '0644', ten: 10, paused: yes, Off: OFF, word: 'no', port: 22:22}"
    (tmp_path / "all.yaml").write_text(f"apiVersion: v1\nkind: Thing\nmetadata: {{name: a}}\nspec: {spec}\n")
    (thing,) = manifests.load(str(tmp_path / "all.yaml"), "", None)
    expected = {"mode": 420, "id": "0644", "ten": 10, "paused": True, False: False, "word": "no", "port": "22:22"}
    assert thing["spec"] == expected


def tower(level, height):
    return "\n".join(
        ["a0: &a0 {k: v}", *(f"a{n + 1}: &a{n + 1} " + level.replace("*", f"*a{n}") for n in range(height))]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nested more than"),
        ("[" * 100_000, "nested more than"),
        ("&loop [*loop]", "nested more than"),
        (tower("[*]", MAX_DEPTH), "nested more than"),
        (tower("[*, *, *]", 40), "a document has more than 1,000,000 values"),
        (tower("{<<: [*, *, *]}", 40), "a document has more than 1,000,000 values"),
    ],
    ids=["deep", "very deep", "loop", "deep by aliases", "aliases", "merges"],
)
def test_yaml_past_a_limit_is_refused(text, cause):
    with pytest.raises(InputError, match=f"^big.yaml: {cause}"):
        parse_yaml(text, "big.yaml")


def test_yaml_within_the_limits_is_read():
    assert parse_yaml("[" * MAX_DEPTH + "]" * MAX_DEPTH, "deep.yaml")
    assert parse_yaml(tower("{<<: [*, *]}", 5), "merged.yaml")[0]["a5"] == {"k": "v"}


def test_size_limit_is_of_a_whole_file_or_of_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TEXT", 10)
    (tmp_path / "big").write_text("short\n" * 3)
    assert len(list(read_lines(tmp_path / "big"))) == 3
    with pytest.raises(InputError, match="big: longer than"):
        read_text(tmp_path / "big")

    (tmp_path / "big").write_text("short\nmuch too long\n")
    with pytest.raises(InputError, match="big, line 2: longer than"):
        list(read_lines(tmp_path / "big"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_whole_wherever_a_read_ends(tmp_path, monkeypatch, encoding, ending):
    monkeypatch.setattr(reading, "_CHUNK", 1)
    (tmp_path / "text").write_bytes(ending.join(["\ufeffé\u2028😀", " ", "last"]).encode(encoding))
    assert list(read_lines(tmp_path / "text")) == [(1, "é\u2028😀\n"), (3, "last")]
    assert read_text(tmp_path / "text") == "é\u2028😀\n \nlast"


@pytest.mark.parametrize("content", [b"caf\xe9 noir", b"cut \xc3", b"\xff\xfea\x00b"])
def test_bad_bytes_are_an_error_that_names_the_file(tmp_path, content):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match="bad: not UTF-8 text"):
        read_text(tmp_path / "bad")
