"""`--pdb`, `breakpoint()`, `--keep-failed` and pytest's own options, from outside."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROBE = (HERE / "probes/stopping.py").read_text()


@pytest.fixture
def abeyance(tmp_path):
    shutil.copy(HERE / "probes/stopping.py", tmp_path)
    path = os.pathsep.join([str(HERE.parent), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"ABEYANCE_CACHE": str(tmp_path / "cache"), "PYTHONPATH": path}

    def run(*words, typing=""):
        command = [sys.executable, "-m", "scenario.stand_in_command", *words]
        done = subprocess.run(command, cwd=tmp_path, env=env, input=typing, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def test_debugger_opens_in_the_scenario_while_its_objects_are_there(abeyance):
    look = "p 'mine is ' + mine\np 'jobs: %d' % len(cluster.now(['Job']).all('main', 'Job'))\n"
    status, said = abeyance("run", "stopping.py", "--pdb", typing=f"{look}c\n{look}c\n{look}q\n")
    for mine in ("in the scenario", "contraband", "before the mistake"):
        assert f"'mine is {mine}'" in said
    assert said.count("'jobs: 1'") == 3
    # Quitting ends the run, and costs no scenario its verdict.
    assert (status, "failed: 2 failed, 1 inconclusive" in said) == (1, True), said


def test_broken_claim_says_where_it_is_and_what_was_expected(abeyance, tmp_path):
    status, said = abeyance("run", "stopping.py", "-n", "1", "--out", "out", "--", "-x", "--deselect", "other.py")
    line = PROBE[: PROBE.index("cluster.never")].count("\n") + 1
    assert status == 1
    assert f"  at: stopping.py:{line}: A job that is held has no pod.\n" in said
    (result,) = json.loads((tmp_path / "out/conformance.json").read_text())["scenarios"]
    assert result["headline"] == 'never: expected "Job job-1 has a pod" not to happen, but it did'
    assert "abeyance run stopping.py -n 1 -- -x --deselect other.py`" in (tmp_path / "out/summary.md").read_text()
    assert f"at: stopping.py:{line}" in abeyance("check", "out")[1]


def test_breakpoint_gets_the_terminal(abeyance, tmp_path):
    (tmp_path / "stopping.py").write_text(PROBE.replace("    pass\n", "    breakpoint()\n"))
    status, said = abeyance("run", "stopping.py::test_sound", typing="p work.name.upper()\nc\n")
    assert (status, "'JOB-1'" in said) == (0, True), said


def test_only_a_failure_is_kept_and_down_removes_it(abeyance, tmp_path):
    runs = tmp_path / "cache/runs"
    status, said = abeyance("run", "stopping.py::test_sound", "--keep-failed")
    assert (status, "kept" in said, list(runs.glob("run-*"))) == (0, False, [])
    status, said = abeyance("run", "stopping.py", "--keep-failed")
    (kept,) = runs.glob("run-*")
    assert status == 1
    assert f"kept: the clusters and objects of test_claim\n  export KUBECONFIG={kept}/" in said
    assert "failed: 1 failed\n" in said
    assert abeyance("down") == (0, f"removed the failure that {kept.name} kept\n")
    assert not kept.exists()


@pytest.mark.parametrize("words", [("--pdb", "-n", "2"), ("--keep-failed", "--baseline", "kueue=v0.17.0")])
def test_options_that_cannot_go_together(abeyance, words):
    status, said = abeyance("run", "stopping.py", *words)
    assert (status, words[0] in said) == (2, True)
