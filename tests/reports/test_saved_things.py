"""`check` and `report` find the same things in a folder, and give the answer that a run gave."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import pytest

from abeyance import paths, registry
from abeyance.cli import main
from abeyance.history import End, History, write
from abeyance.judge import Invariant

WORKFLOW = Path(__file__).parents[1] / "pipelines/saved/loop.json"
KNOWN_DEFECT = paths.FIXTURES / "histories/trustyai/v1.32.0-suspended-T1.jsonl"
HISTORY = "histories/s/test_f/test_it.jsonl"
BOTH = pytest.mark.parametrize("command", ["check", "report"])


@pytest.fixture
def abeyance(tmp_path, monkeypatch, capsys):
    """The command, in this process. Gives its exit status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["abeyance", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return call


def put(story, path):
    write(History(story.header, [*story.records, End(story.t)]), path)
    return path


def pack(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def amend(folder, scenario=None, **fields):
    """Without a stored answer, unless one is given, as the first release wrote it."""
    report = json.loads((folder / "conformance.json").read_text())
    report.pop("answer", None)
    if scenario:
        report["scenarios"].append(report["scenarios"][0] | {"id": "suites/s/test_f.py::test_other"} | scenario)
    (folder / "conformance.json").write_text(json.dumps(report | fields, indent=1))


def answer(status, *problems):
    return {"status": status, "word": "", "totals": "its own totals", "problems": problems}


@BOTH
@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({}, 0, "1 passed"),
        ({"complete": False}, 3, "ended before every scenario had a verdict"),
        ({"answer": answer(3, "a file was skipped")}, 3, "a file was skipped"),
        ({"scenario": {"verdict": "inconclusive", "history": ""}}, 3, "1 inconclusive"),
        ({"scenario": {"verdict": "failed", "history": ""}}, 1, "1 failed"),
        ({"scenario": {"verdict": "not run", "history": ""}, "command": "abeyance run --profile core"}, 3, "1 not run"),
        ({"shard": {"index": 1, "count": 2, "plan": "p"}}, 3, "shard 2/2 is missing"),
    ],
)
def test_run_whose_histories_pass_keeps_its_own_answer(abeyance, save, good, command, change, status, said):
    amend(save({"test_it": good}), **change)
    ended, output = abeyance(command, "run")
    assert (ended, said in output) == (status, True), output


@BOTH
def test_killed_run_does_not_pass_on_the_part_that_it_recorded(abeyance, save, good, command):
    run = save({"test_it": good})
    (run / "conformance.json").unlink()
    (run / ".abeyance-run").write_text("")
    assert abeyance(command, "run")[0] == 3


@BOTH
def test_qualification_answers_for_cells_that_never_started(abeyance, save, good, command, tmp_path):
    save({"test_it": good}, "q/cell")
    (tmp_path / "q/qualification.md").write_text("## Abeyance qualification: inconclusive\n\n1 of 2 cells conform.\n")
    status, output = abeyance(command, "q")
    assert (status, "1 of 2 cells conform" in output) == (3, True)


@BOTH
def test_gate_that_passed_with_old_violations_still_passes(abeyance, save, bad, command):
    amend(save({"test_it": bad}), answer=answer(0), command="abeyance run s --baseline kueue=v0.17.0", changes=[])
    save({"test_it": bad}, "run/baseline")
    save({"test_it": bad}, "run/repeats/1")
    status, output = abeyance(command, "run")
    assert (status, "passed: its own totals" in output) == (0, True), output


def test_violation_that_the_run_did_not_see_outweighs_its_answer(abeyance, save, good, bad):
    put(bad, save({"test_it": good}) / HISTORY)
    status, output = abeyance("check", "run")
    assert (status, "the run said passed" in output) == (1, True)


def test_strict_check_counts_a_known_defect_that_the_run_allowed(abeyance, save, good):
    run = save({"test_it": good})
    shutil.copy(KNOWN_DEFECT, run / "histories/defect.jsonl")
    amend(run, {"verdict": "known defect", "defects": ["T1"], "history": "histories/defect.jsonl"})
    assert [abeyance("check", "run", *more)[0] for more in ([], ["--strict"])] == [0, 1]
    amend(run, command="abeyance run s --strict")
    assert abeyance("check", "run")[0] == 1


def test_history_missing_from_a_run_is_not_judged_as_passed(abeyance, save, good):
    (save({"test_it": good, "test_other": good}) / HISTORY).unlink()
    status, output = abeyance("check", "run")
    assert (status, f"run/{HISTORY} is missing" in output) == (3, True)
    assert "lacks 1 of its histories" in abeyance("report", "run")[1]


@BOTH
@pytest.mark.parametrize("place", ["top/more/a.jsonl", "top/a.jsonl", "top/.hidden/a.jsonl", "top/attached.txt"])
@pytest.mark.parametrize("run", ["top", "top/run"])
def test_failing_history_beside_a_run_counts(abeyance, save, good, bad, tmp_path, command, place, run):
    save({"test_it": good}, run)
    put(bad, tmp_path / place)
    status, output = abeyance(command, "top")
    assert (status, "1 passed, 1 failed" in output) == (1, True), output


@BOTH
def test_compressed_histories_are_read(abeyance, save, good, bad, tmp_path, command):
    pack(save({"test_it": good}) / HISTORY)
    pack(put(bad, tmp_path / "run/histories/a.jsonl"))
    status, output = abeyance(command, "run")
    assert (status, "1 passed, 1 failed" in output) == (1, True), output


@BOTH
def test_linked_folders_are_followed_once(abeyance, good, bad, tmp_path, command):
    put(good, tmp_path / "top/a.jsonl")
    put(bad, tmp_path / "elsewhere/b.jsonl")
    for link, target in {"top/one": "elsewhere", "top/two": "elsewhere", "elsewhere/back": "top"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    status, output = abeyance(command, "top")
    assert (status, "1 passed, 1 failed" in output) == (1, True), output


@BOTH
def test_workflows_are_judged_and_other_files_are_named(abeyance, good, tmp_path, command):
    put(good, tmp_path / "top/a.jsonl")
    shutil.copy(WORKFLOW, tmp_path / "top")
    (tmp_path / "top/crd.yaml").write_text("apiVersion: v1\nkind: Definition\nnames:\n  kind: Workflow\n")
    status, output = abeyance(command, "top")
    assert (status, "2 passed" in output, "no Workflow: top/crd.yaml\n" in output) == (0, True, True), output


@BOTH
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.jsonl.gz", gzip.compress(KNOWN_DEFECT.read_bytes())[:500]),
        ("packed.jsonl.zst", b"\x28\xb5\x2f\xfd\xff"),
        ("headless.jsonl", KNOWN_DEFECT.read_bytes().partition(b"\n")[2]),
        ("cut.yaml", b"apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec: [\n"),
        ("link", None),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_read_is_never_passed_over(abeyance, save, good, command, name, content):
    path = save({"test_it": good}) / name
    path.write_bytes(content) if content else path.symlink_to("nowhere")
    status, output = abeyance(command, "run")
    assert (status, f"run/{name}" in output) == (2, True), output


@BOTH
def test_allures_copies_and_other_programs_lines_are_not_histories(abeyance, save, good, bad, command):
    run = save({"test_it": good})
    put(bad, run / "allure-results/a-attachment.jsonl")
    (run / "scores.jsonl").write_text('{"accuracy": 1}\n')
    assert abeyance(command, "run")[0] == 0


def test_changes_out_of_order_prove_nothing(abeyance, good, bad, tmp_path):
    good.note("claim")
    for story in (good, bad):
        story.records[:2] = reversed(story.records[:2])
        status, output = abeyance("check", put(story, tmp_path / "a.jsonl"))
        assert (status, "are out of order: resource version 1 follows 2" in output) == (3, True), output


@pytest.mark.parametrize("error", [KeyError, AssertionError, ZeroDivisionError])
@pytest.mark.parametrize("method", ["__init__", "step", "notice", "end"])
def test_exception_in_our_invariant_is_our_fault(abeyance, good, bad, tmp_path, monkeypatch, method, error):
    def raises(*_):
        raise error("oops")

    (victim,) = (each for each in registry.of(Invariant).values() if each.id == "reservation-within-quota")
    monkeypatch.setattr(victim, method, raises)
    good.note("claim")
    status, output = abeyance("check", put(good, tmp_path / "good.jsonl"))
    assert (status, f"Abeyance could not apply {victim.id}" in output) == (3, True), output
    assert abeyance("check", put(bad, tmp_path / "bad.jsonl"))[0] == 1


@pytest.mark.parametrize("line", ['cat "$0" | "$@" -', 'gzip < "$0" | "$@" /dev/stdin', '"$@" <(cat "$0")'])
@pytest.mark.parametrize(("file", "verdict"), [(WORKFLOW, "1 passed"), (KNOWN_DEFECT, "1 known defect")])
def test_pipe_reads_as_a_file_does(user, line, file, verdict):
    ran = user.execute(["bash", "-c", line, file, sys.executable, "-m", "abeyance", "check"], None)
    assert (ran.status, f"histories: {verdict}" in ran.output) == (0, True), ran.output


def test_name_that_the_terminal_cannot_write_costs_no_verdict(user, good):
    user.env["PYTHONIOENCODING"] = "ascii"
    ran = user.abeyance("check", put(good, user.folder / "é.jsonl"))
    assert (ran.status, "\\xe9.jsonl" in ran.output) == (0, True), ran.output


@pytest.mark.parametrize("depth", [400, 900, 100_000])
@pytest.mark.parametrize("kind", ["workflow", "header", "record", "report"])
def test_deep_json_is_bad_input(abeyance, save, good, kind, depth):
    run, deep = save({"test_it": good}), '{"a":' * depth + "1" + "}" * depth
    path, key = {
        "workflow": (Path(shutil.copy(WORKFLOW, run.parent)), '"spec": {'),
        "header": (run / HISTORY, '"config":{'),
        "record": (run / HISTORY, '"spec":{'),
        "report": (run / "conformance.json", '"config": {'),
    }[kind]
    path.write_text(path.read_text().replace(key, f'{key}"deep":{deep},', 1))
    status, output = abeyance("check", run if kind == "report" else path)
    assert (status, path.name in output, "nested more than" in output) == (2, True, True), output[-500:]
