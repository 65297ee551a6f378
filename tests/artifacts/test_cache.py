"""A cache entry is there whole or not at all."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from abeyance.artifacts import cache
from abeyance.errors import SetupError

FILLER = """
import os, sys
from abeyance.artifacts import cache

def fill(scratch):
    (scratch / "program").write_text("half")
    print("filling", flush=True)
    if sys.argv[1] == "die":
        os.kill(os.getpid(), 9)
    (scratch / "program").write_text("whole")

print((cache.entry("tools/x", fill, lambda _: None) / "program").read_text())
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path))


def in_a_process(how="live"):
    return subprocess.run([sys.executable, "-c", FILLER, how], capture_output=True, text=True).stdout.split()


def test_processes_at_once_fill_it_once():
    with ThreadPoolExecutor(3) as pool:
        outputs = sorted(pool.map(in_a_process, ["live"] * 3))
    assert outputs == [["filling", "whole"], ["whole"], ["whole"]]


def test_killed_fill_is_never_used(tmp_path):
    assert in_a_process("die") == ["filling"]
    assert not (tmp_path / "tools" / "x").exists()
    assert in_a_process() == ["filling", "whole"]


def test_interrupted_fill_leaves_nothing(tmp_path):
    def fill(scratch):
        (scratch / "program").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("tools/x", fill, print)
    assert [each for each in (tmp_path / "tools").iterdir() if each.suffix != ".lock"] == []


@pytest.mark.parametrize("damage", [lambda file: file.write_text("w"), lambda file: file.unlink()])
def test_damaged_entry_is_made_again(tmp_path, damage):
    in_a_process()
    damage(tmp_path / "tools" / "x" / "program")
    assert in_a_process() == ["filling", "whole"]


def test_unusable_cache_names_the_remedy(tmp_path):
    (tmp_path / "tools").write_text("a file is in the way")
    with pytest.raises(SetupError, match="ABEYANCE_CACHE"):
        cache.entry("tools/x", print, print)
