"""`abeyance report`, and what a run writes and prints. A scenario that needs containers ends with no cluster."""

import codecs
import json
import os
import pty
import shutil
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from running import COMMAND

from abeyance import paths
from abeyance.errors import InputError
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import find_runs

NOT_RUN = """
import pytest
from abeyance import Need, needs

@needs(Need.CONTAINERS)
@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "plain"])
def test_it(cluster, name): ...
"""
WAITS = """
import pathlib, time

def test_waits():
    for _ in range(600):
        if pathlib.Path("seen").exists():
            return
        time.sleep(0.1)
"""


def test_run_writes_its_page_and_plain_lines(user):
    (user.folder / "test_own.py").write_text(NOT_RUN)
    ran = user.abeyance("run", "test_own.py", "-n", "1")
    assert "[1/2] not run: test_it[<script>alert(1)</script>]\n[2/2] not run: test_it[plain]\n" in ran.output
    assert "\x1b" not in ran.output
    page = (ran.out / "index.html").read_text()
    assert "<title>2 not run" in page
    assert "<script>alert" not in page
    names = [each.get("name") for each in ElementTree.parse(ran.out / "junit.xml").iter("testcase")]
    assert names == ["test_it[<script>alert(1)</script>]", "test_it[plain]"]

    (ran.out / "index.html").unlink()
    assert user.abeyance("report", ran.out).status == ran.status == 3
    assert (ran.out / "index.html").read_text() == page


def test_terminal_has_one_line_that_is_redrawn_and_then_erased(user):
    (user.folder / "test_own.py").write_text(WAITS)
    ours, theirs = pty.openpty()
    env = user.env | {"TERM": "xterm", "CI": ""}
    command, shown = [*COMMAND, "run", "test_own.py", "-n", "1"], b""
    with subprocess.Popen(command, cwd=user.folder, env=env, stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # How a terminal ends.
            while chunk := os.read(ours, 4096):
                shown += chunk
                if b"running test_waits" in shown:
                    (user.folder / "seen").touch()
    os.close(ours)
    assert b" [0/1] " in shown
    assert shown.count(b"\n") == 1  # rich ends the line, and goes back up to erase it.
    assert shown.endswith(b"\x1b[1A\x1b[2K")


def test_runs_are_found_below_a_folder_and_merged_into_another(user, save, good, bad):
    first, _ = save({"test_it": bad}, "runs/a"), save({"test_it": good}, "runs/b")
    ran = user.abeyance("report", "runs", first, "--out", "both")
    assert ran.status == 1, ran.output
    assert "<title>1 passed, 1 failed" in (user.folder / "both/index.html").read_text()
    assert not (first / "index.html").exists()


def test_report_as_windows_saves_it_reads_the_same(save, good):
    folder = save({"test_it": good})
    before, report = find_runs([folder]), folder / "conformance.json"
    report.write_bytes(codecs.BOM_UTF8 + report.read_bytes().replace(b"\n", b"\r\n"))
    assert find_runs([folder]) == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:40], "not valid JSON"),
        (lambda _: "[]", "not a conformance.json of Abeyance"),
        (lambda text: text.replace('"verdict": "passed"', '"verdict": "fine"'), "damaged.*'fine' is not a valid"),
    ],
)
def test_damaged_report_is_named(save, good, damage, cause):
    report = save({"test_it": good}) / "conformance.json"
    report.write_text(damage(report.read_text()))
    with pytest.raises(InputError, match=f"conformance.json.*: {cause}"):
        find_runs([report.parent])


def test_empty_history_of_a_killed_run_costs_no_other_its_page(user, save, good):
    folder = save({"test_it": good})
    (folder / "conformance.json").unlink()
    (folder / "histories/cut.jsonl").touch()
    ran = user.abeyance("report", folder)
    assert ran.status == 2
    assert f"{folder}/histories/cut.jsonl: the file is empty" in ran.output
    page = (folder / "index.html").read_text()
    assert "<title>1 passed" in page
    assert '"missing":["histories/cut.jsonl cannot be read"]' in page


def test_file_is_refused_as_the_pages_folder(save, good, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="file: not a folder"):
        write_page(find_runs([save({"test_it": good})]), tmp_path / "file")


def test_folder_with_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no history"):
        find_runs([tmp_path])
    with pytest.raises(InputError, match="no such folder"):
        find_runs([tmp_path / "absent"])


def test_someone_elses_page_is_kept(save, good):
    folder = save({"test_it": good})
    (folder / "index.html").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        write_page(find_runs([folder]), folder)
    assert (folder / "index.html").read_text() == "mine"


def test_report_cannot_pull_in_a_history_from_elsewhere(save, good):
    save({"test_it": good}, "other")
    report = save({"test_it": good}) / "conformance.json"
    report.write_text(report.read_text().replace('"histories/', '"../other/histories/'))
    assert "is outside the run's folder" in write_page(find_runs([report.parent]), report.parent).read_text()


@pytest.mark.skipif(not shutil.which("allure"), reason="Allure is not on PATH")
def test_allure_shows_each_runs_result_and_takes_none_for_a_retry(user):
    (user.folder / "test_own.py").write_text(NOT_RUN)
    runs = [user.abeyance("run", "test_own.py", "-n", "1").out for _ in range(2)]
    ran = user.abeyance("report", *runs, "--out", "both")
    assert ran.status == 3, ran.output
    statistics = json.loads((user.folder / "both/allure-report/widgets/statistic.json").read_text())
    assert (statistics["total"], statistics["skipped"]) == (4, 4)


def test_histories_of_several_backends_name_each():
    (run,) = find_runs([paths.FIXTURES / "histories/trustyai"])
    assert run.backend == "existing, kind, local"
