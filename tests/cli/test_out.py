"""Using `--out` again. A scenario that needs containers ends with no cluster."""

import json
import shutil

import pytest

from abeyance.errors import InputError
from abeyance.reporting import allure_report, output

SCENARIO = "from abeyance import Need, needs\n@needs(Need.CONTAINERS)\ndef test_it(cluster): ...\n"
HEADER = '{"format":"abeyance-history","version":1}\n'
UUID = "00000000-0000-4000-8000-000000000000"
#: As a killed run leaves them, and as the first release did.
OURS = {
    ".abeyance-run": "",
    "histories/s/test_f/test_gone.jsonl": HEADER,
    "logs/single-0a1b2c/main/kueue.log": "log",
    f"allure-results/{UUID}-result.json": "{}",
}
THEIRS = {
    "logs/my-app.log": "mine",
    "histories/notes.txt": "mine",
    "histories/kept.jsonl": HEADER,
    "allure-results/environment.properties": "mine",
    "allure-report/notes.txt": "mine",
    "baseline/summary.md": "mine",
}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {str(each.relative_to(folder)): each.read_text() for each in folder.rglob("*") if each.is_file()}


@pytest.fixture
def run(user):
    (user.folder / "test_own.py").write_text(SCENARIO)
    return lambda *words: user.abeyance("run", "test_own.py", "--out", "out", "-n1", *words)


@pytest.fixture
def out(user):
    return user.folder / "out"


def test_only_our_files_are_replaced(run, out):
    fill(out, OURS | THEIRS)
    assert run().status == 3
    assert contents(out).keys() & OURS.keys() == {".abeyance-run"}
    first = set(out.glob("allure-results/*.json"))
    lookalikes = {name: text for name, text in OURS.items() if "/" in name}
    fill(out, lookalikes)
    assert run("-n2").status == 3
    assert contents(out).items() >= (THEIRS | lookalikes).items()
    assert first
    assert not any(each.exists() for each in first)


@pytest.mark.parametrize("name", ["summary.md", "junit.xml"])
def test_file_of_the_watched_command_is_not_overwritten(run, out, name):
    files = {".abeyance-run": "", "histories/watch.jsonl": HEADER, name: '<?xml version="1.0"?><testsuites/>'}
    fill(out, files)
    ran = run()
    assert (ran.status, f"out/{name}: Abeyance did not write it" in ran.output) == (2, True), ran.output
    assert contents(out) == files


def test_summary_that_someone_has_added_to_is_theirs(run, out):
    run()
    (out / "summary.md").write_text((out / "summary.md").read_text() + "My notes.\n")
    before = contents(out)
    assert (run().status, contents(out)) == (2, before)


def test_run_that_never_starts_changes_nothing(user, run, out):
    run()
    before = contents(out)
    assert json.loads(before["conformance.json"])["scenarios"]
    (user.folder / "test_bad.py").write_text("import no_such_module\n")
    (user.folder / "bad.yaml").write_text("[")
    for status, words in [
        (3, ["-k", "nothing"]),
        (3, ["-k", "nothing", "-n2"]),
        (3, ["-k", "nothing", "--baseline", "kueue=v0.17.0"]),
        (2, ["-k", "and and"]),
        (2, ["test_bad.py"]),
        (2, ["test_bad.py", "-n2"]),
        (2, ["--use", "kueue.manifests=bad.yaml"]),
    ]:
        ran = run(*words)
        assert (ran.status, contents(out)) == (status, before), (words, ran.output)


def test_baseline_goes_with_the_run_that_made_it_and_with_no_other(tmp_path):
    output.prepare(tmp_path)
    fill(output.part(tmp_path, "baseline"), OURS | THEIRS)
    fill(tmp_path / "repeats", OURS)
    output.prepare(tmp_path)
    assert (contents(tmp_path / "baseline"), contents(tmp_path / "repeats")) == (THEIRS, OURS)


def test_rendering_allure_again_keeps_what_was_added(tmp_path):
    program = tmp_path / "stand-in-allure"
    program.write_text("#!/bin/sh\nmkdir report; cp allure-results/* report; touch report/index.html\n")
    program.chmod(0o755)
    for name in ("first", "second"):
        shutil.rmtree(tmp_path / "results", ignore_errors=True)
        fill(tmp_path / "results", {name: ""})
        allure_report.render(str(program), {"run": tmp_path / "results"}, tmp_path / "out/allure-report")
        if name == "first":
            fill(tmp_path / "out/allure-report", {"notes.txt": "mine"})
    assert contents(tmp_path / "out/allure-report").keys() == {"index.html", "second", "notes.txt"}


def test_link_in_place_of_a_result_is_not_followed(tmp_path):
    fill(tmp_path, {"out/.abeyance-run": "", "elsewhere.jsonl": HEADER, "out/histories/other": ""})
    (tmp_path / "out/histories/watch.jsonl").symlink_to(tmp_path / "elsewhere.jsonl")
    with pytest.raises(InputError, match="did not write it"):
        output.prepare(tmp_path / "out")


def test_long_parameters_get_files_of_their_own(tmp_path):
    places = [output.history_path(f"s/test_f.py::test_it[{'é' * 300}{last}]") for last in "ab"]
    fill(tmp_path, dict.fromkeys(places, ""))
    assert len(contents(tmp_path)) == 2
