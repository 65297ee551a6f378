"""Whole runs over stand-in scenarios: what is repeated, what is unjudged, and that every report gives one answer."""

import html
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

STAND_IN = Path(__file__).with_name("stand_in_scenarios.py")
SKIPPING = 'import pytest\npytest.importorskip("no_such_module")\n'


@pytest.fixture
def run(user):
    (user.folder / "own").mkdir()
    shutil.copy(STAND_IN, user.folder / "own" / "test_a.py")
    return lambda keyword, *words: user.abeyance("run", "own", "-k", keyword, *words)


def answer(ran):
    """The last line, once the other reports are seen to agree with it."""
    word = {0: "passed", 1: "failed", 3: "inconclusive"}[ran.status]
    stored = json.loads((ran.out / "conformance.json").read_text())["answer"]
    page, summary = ((ran.out / name).read_text() for name in ("index.html", "summary.md"))
    assert (stored["status"], stored["word"]) == (ran.status, word)
    assert ran.output.splitlines()[-1] == f"{word}: {stored['totals']}"
    assert summary.startswith(f"## Abeyance: {word}\n")
    assert f'"answer":{{"status":{ran.status},"word":"{word}"}}' in page
    assert html.unescape(re.search('id="tally">(.*?)<', page)[1]) == stored["totals"]
    return ran.output.splitlines()[-1]


def test_race_that_the_baseline_has_too_is_no_regression(run):
    ran = run("sound or race", "--baseline", "kueue=v0.17.0")
    assert ran.status == 0, ran.output
    assert answer(ran) == "passed: 1 intermittent in the baseline against the baseline (1 passed, 1 failed)"
    assert "(in 2 of 6 runs here, and 1 of 6 of the baseline)" in ran.output
    repeated = json.loads((ran.out / "repeats" / "baseline" / "conformance.json").read_text())["scenarios"]
    assert {each["id"].partition("::")[2].partition("[")[0] for each in repeated} == {"test_race"}


def test_regression_that_never_recurs_is_still_one(run, user):
    ran = run("sound or once", "--baseline", "kueue=v0.17.0")
    assert "(in 1 of 6 runs here, and 0 of 6 of the baseline)" in ran.output
    assert answer(ran).startswith("failed: 1 regressed")
    assert [each for each in ran.output.splitlines() if "1 passed" in each] == [answer(ran)]
    for command in ("check", "report"):
        assert re.search(r"^  regressed: \S+::test_once: ", user.abeyance(command, ran.out).output, re.MULTILINE)


def test_saved_report_is_not_repeated_and_says_so(run):
    before = run("sound or race", "--use", "kueue=v0.17.0")
    ran = run("sound or race", "--baseline", before.out)
    assert "a report cannot be run again" in ran.output
    assert answer(ran).startswith("failed: 1 regressed")


def test_file_skipped_at_import_is_undecided(run, user):
    (user.folder / "own" / "test_b.py").write_text(STAND_IN.read_text().replace("test_sound", "test_sound_too"))
    before = run("sound")
    assert before.status == 0, before.output
    (user.folder / "own" / "test_b.py").write_text(SKIPPING)

    gate, alone = run("sound", "--baseline", before.out), run("sound", "-n2")
    assert (gate.status, alone.status) == (3, 3)
    assert (answer(gate), answer(alone)) == (
        "inconclusive: 1 undecided against the baseline (1 passed)",
        "inconclusive: 1 passed",
    )
    assert "own/test_b.py was skipped, so nothing in it was judged: could not import" in alone.output


def test_run_that_stops_itself_with_status_0_is_inconclusive(run, user):
    hook = "import pytest\ndef pytest_runtest_logfinish():\n    pytest.exit('enough', returncode=0)\n"
    (user.folder / "own" / "conftest.py").write_text(hook)
    ran = run("sound or race")
    assert ran.status == 3, ran.output
    assert answer(ran) == "inconclusive: 1 passed"


def test_profile_with_a_scenario_not_run_is_inconclusive_everywhere(run):
    assert answer(run("test", "--profile", "core")) == "inconclusive: 1 passed, 1 not run"


def test_folder_with_py_in_its_path_is_a_whole_suite(user):
    folder = user.folder / ".pyenv" / "own"
    folder.mkdir(parents=True)
    (folder / "test_a.py").write_text(STAND_IN.read_text().partition("def test_race")[0])

    def outcome(target):
        return json.loads((user.abeyance("run", target, "-n0").out / "conformance.json").read_text())["suites"]["own"]

    assert [outcome(each)["core"]["result"] for each in (folder, folder / "test_a.py")] == ["success", "partial"]


def test_plain_pytest_is_red_when_an_invariant_has_gone_blind(user):
    (user.folder / "kueue").mkdir()
    scenario = "def test_strict_fifo_head_blocks_those_behind(abeyance_session, request):\n"
    scenario += "    request.node.stash[ATTEMPT].judgement = Judgement(judged={'strict-fifo-order': 0})\n"
    (user.folder / "kueue" / "test_a.py").write_text(STAND_IN.read_text().partition("@core")[0] + scenario)
    ran = user.execute([sys.executable, "-m", "pytest", "-p", "abeyance.plugin", "kueue"], None)
    assert (ran.status, "strict-fifo-order found no subject" in ran.output) == (1, True), ran.output
