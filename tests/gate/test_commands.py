"""`--baseline`, `--upgrade-from` and the CI examples, as far as they go with no cluster."""

import os
import sys
from pathlib import Path

import pytest

from abeyance import paths
from abeyance.cli import baseline
from abeyance.cli.child import run_child
from abeyance.errors import Inconclusive
from abeyance.files import parse_yaml
from abeyance.reporting.conformance import read_conformance
from abeyance.settings import Settings

REPORT = paths.DATA / "tests" / "stored" / "8407cf7" / "baseline"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--baseline", "absent"], "absent: No such file"),
        (["--baseline", "keue=v0.17.0"], "--baseline keue=v0.17.0: unknown component"),
        (["--baseline", REPORT, "--baseline", "kueue=v0.17.0"], "one report, or any number of sources"),
        (["--baseline", "saved", "--out", "saved"], "this run would replace it"),
        (["--upgrade-from", "kueue=nowhere"], "--upgrade-from kueue=nowhere: neither a release"),
    ],
)
def test_bad_usage(user, words, message):
    (user.folder / "saved").mkdir()
    (user.folder / "saved" / "conformance.json").write_bytes((REPORT / "conformance.json").read_bytes())
    ran = user.abeyance("run", "kueue", "-k", "no_such_scenario", *words)
    assert (ran.status, message in ran.output, "Traceback" in ran.output) == (2, True, False), ran.output


def test_a_baseline_replaces_all_that_is_said_of_its_component():
    settings = Settings(use={"kueue.binary": "a", "kueue.version": "v0.17.8", "kubernetes": "1.33.4"})
    assert settings.using({"kueue": "v0.17.0"}).use == {"kubernetes": "1.33.4", "kueue": "v0.17.0"}


def test_the_settings_file_does_not_leak_into_another_run(user, monkeypatch):
    monkeypatch.chdir(user.folder)
    monkeypatch.setenv("ABEYANCE_CACHE", str(user.cache))
    Path("abeyance.toml").write_text('[use]\nkueue.version = "v0.17.8"\n')
    # With nothing to upgrade from, these are not run and no cluster starts.
    assert run_child(Settings(out=Path("out"), use={"kueue": "v0.17.0"}), ["upgrade", "-n0"]) == 3
    report = read_conformance(Path("out"))
    assert report.command == "abeyance run upgrade --use kueue=v0.17.0 -n 0"
    assert {each.headline for each in report.scenarios} == {
        "it needs a release to start on: --upgrade-from kueue=RELEASE"
    }


def test_an_interrupt_reaches_the_other_run_which_still_reports(user, monkeypatch):
    monkeypatch.chdir(user.folder)
    monkeypatch.setenv("ABEYANCE_CACHE", str(user.cache))
    cancel = "import os, signal, time\ndef test_cancel():\n os.kill(os.getppid(), signal.SIGTERM)\n time.sleep(60)\n"
    Path("test_cancel.py").write_text(cancel)
    with pytest.raises(KeyboardInterrupt):
        run_child(Settings(out=Path("out")), ["test_cancel.py", "-n0"])
    assert read_conformance(Path("out")).complete is False


def test_a_file_that_cannot_be_collected_is_not_hidden_by_a_baseline(user):
    (user.folder / "test_broken.py").write_text("import no_such_module\n")
    ran = user.abeyance("run", "test_broken.py", "-n2", "--baseline", REPORT)
    assert (ran.status, "test_broken.py could not be collected" in ran.output) == (2, True), ran.output


def test_an_old_report_does_not_stand_in_for_a_baseline_that_died(tmp_path, monkeypatch):
    (tmp_path / "baseline").mkdir()
    (tmp_path / "baseline" / "conformance.json").write_bytes((REPORT / "conformance.json").read_bytes())
    monkeypatch.setattr(baseline, "run_child", lambda *_: -9)
    with pytest.raises(Inconclusive, match="wrote no report"):
        baseline.choose_baseline(["kueue=v0.17.0"], Settings(), []).results(tmp_path)


@pytest.mark.parametrize(("status", "word"), [(0, "passed"), (1, "failed"), (2, "bad input"), (3, "inconclusive")])
def test_the_action_passes_inputs_on_as_text(user, status, word):
    stand_in = user.folder / "abeyance" / "bin" / "abeyance"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@"\nexit {status}\n')
    stand_in.chmod(0o755)
    (action,) = parse_yaml((paths.DATA / "action.yml").read_text(), "action.yml")
    script = next(each["run"] for each in action["runs"]["steps"] if each.get("id") == "run")
    user.env |= {"RUNNER_TEMP": str(user.folder), "GITHUB_OUTPUT": str(user.folder / "outputs"), "OUT": "a b"}
    user.env |= {"SUITES": "kueue multikueue", "PROFILE": "gate", "BASELINE": ""}
    user.env["USE"] = "kueue=$(my build) *\r\n\n kueue.version=main\n"
    ran = user.execute(["bash", "-eo", "pipefail", "-c", script], None)
    uses = ["--use=kueue=$(my build) *", "--use=kueue.version=main"]
    assert ran.output.splitlines() == [
        "run",
        "kueue",
        "multikueue",
        "--profile=gate",
        *uses,
        "--published",
        "--out",
        "a b",
    ]
    assert (ran.status, (user.folder / "outputs").read_text().splitlines()[0]) == (status, f"result={word}")


def test_the_generic_example_calls_an_empty_run_inconclusive(user):
    user.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{user.env['PATH']}"
    script = paths.DATA / "examples" / "ci" / "gate.sh"
    ran = user.execute([script, "--baseline", "kueue=v0.17.0", "-k", "no_such_scenario"], None)
    assert (ran.status, "gate: inconclusive" in ran.output) == (3, True), ran.output
    assert (user.folder / "abeyance-results" / "summary.md").read_text().startswith("## Abeyance: inconclusive")
