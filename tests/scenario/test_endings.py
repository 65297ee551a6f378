"""What goes wrong out of pytest's sight reaches the verdict and the history, in `run` and in `watch`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from abeyance.history import read
from abeyance.judge import judge

HERE = Path(__file__).parent
EXPECTED = {
    "test_sound": ("passed", ""),
    "test_claim_whose_text_is_not_unicode": ("failed", "has read caf"),
    "test_claim_in_a_thread": ("failed", "FAILED  eventually"),
    "test_assertion_in_a_thread": ("failed", "FAILED  assert"),
    "test_claim_under_finally": ("failed", "FAILED  eventually"),
    "test_crash_in_teardown": ("failed", "panic: the stand-in fell over"),
    "test_blocked_teardown": ("inconclusive", "example.com/for-ever"),
    "test_clean_up_error": ("inconclusive", "teardown failed: the node would not go"),
    "test_claim_in_a_fixtures_teardown": ("failed", "FAILED  eventually"),
    "test_error_in_a_fixtures_teardown": ("inconclusive", "it would not close"),
}


def start(folder, *words):
    path = os.pathsep.join([str(HERE.parent), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"ABEYANCE_CACHE": str(folder / "cache"), "PYTHONPATH": path}
    patience = "from abeyance import timeouts; timeouts.STRAGGLERS = 2"
    command = [sys.executable, "-c", f"{patience}; import scenario.stand_in_command", *map(str, words)]
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("endings")
    shutil.copy(HERE / "probes/endings.py", folder)  # Away from the fixtures of conftest.py.
    output = start(folder, "run", "endings.py", "-n", "0", "--out", "out").communicate()[0]
    assert (folder / "out/conformance.json").exists(), output
    results = json.loads((folder / "out/conformance.json").read_text())["scenarios"]
    return folder / "out", output, {each["id"].rpartition("::")[2]: each for each in results}


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict_is_the_same_in_the_run_and_from_the_history(ran, name):
    (out, output, results), (verdict, reason) = ran, EXPECTED[name]
    assert results[name]["verdict"] == verdict, output
    assert reason in results[name]["text"]
    assert reason in output
    again = judge(read(out / results[name]["history"]))
    assert again.verdict == verdict
    assert len(again.violations) + len(again.doubts) == (verdict != "passed")


@pytest.mark.parametrize("name", ["test_obligation_in_teardown", "test_crash_in_teardown"])
def test_violation_in_teardown_is_a_failure_to_pytest_junit_and_allure(ran, name):
    out, output, results = ran
    assert results[name]["verdict"] == "failed"
    assert re.search(rf"^_+ {name} _+$", output.partition("= FAILURES =")[2], re.MULTILINE)
    (case,) = ElementTree.parse(out / "junit.xml").iterfind(f".//testcase[@name='{name}']")
    assert [each.tag for each in case if each.tag in ("failure", "error")] == ["failure"]
    allure = [json.loads(each.read_text()) for each in out.glob("allure-results/*-result.json")]
    assert [each["status"] for each in allure if each["name"] == name] == ["failed"]


def watch(folder, script):
    return start(folder, "watch", "--out", "out", "--", "sh", "-c", script)


def alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def answer(folder):
    assert (folder / "out/index.html").exists()
    return json.loads((folder / "out/conformance.json").read_text())["answer"]["status"]


def test_watch_waits_for_what_the_command_left_behind(tmp_path):
    """The child outlives the command, and looks whether the history is still being recorded."""
    script = """(sleep 0.7; grep -c '"type":"end"' out/histories/watch.jsonl > ends) & exit 7"""
    watcher = watch(tmp_path, script)
    output = watcher.communicate()[0]
    assert (tmp_path / "ends").read_text() == "0\n", output
    reason = 'command: expected "the watched command succeeds", but saw: sh ended with status 7'
    assert output.splitlines()[-2:] == ["page: out/index.html", f"failed: {reason}"]
    assert watcher.returncode == answer(tmp_path) == 1


def test_watch_ends_a_daemon_and_says_so(tmp_path):
    watcher = watch(tmp_path, "env -i setsid sleep 20 > /dev/null 2>&1 & echo $! > pid")
    assert "left processes behind (sleep)" in watcher.communicate()[0]
    assert not alive(int((tmp_path / "pid").read_text()))
    assert watcher.returncode == answer(tmp_path) == 3


def test_terminated_watch_ends_the_children_and_writes_the_page(tmp_path):
    watcher = watch(tmp_path, "sleep 20 > /dev/null 2>&1 & sleep 0.2; echo child $!; wait")
    child = next(int(line.split()[1]) for line in watcher.stdout if line.startswith("child "))
    watcher.send_signal(signal.SIGTERM)
    assert "interrupted" in watcher.communicate()[0]
    assert not alive(child)
    assert watcher.returncode == answer(tmp_path) == 3


def test_watch_keeps_a_report_that_the_command_wrote(tmp_path):
    watcher = watch(tmp_path, "echo mine | tee out/conformance.json > out/index.html; exit 1")
    watcher.communicate()
    assert watcher.returncode == 1
    assert [(tmp_path / "out" / name).read_text() for name in ("conformance.json", "index.html")] == ["mine\n"] * 2
