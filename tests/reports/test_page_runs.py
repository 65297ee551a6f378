"""The page of several runs, and of a gate."""

import shutil
from dataclasses import asdict

from browsing import settled, texts
from gate.test_runs import STAND_IN

from abeyance.history import ComponentInfo
from abeyance.reporting.conformance import amend
from abeyance.reporting.shards import Shard


def signs(page):
    return texts(page, "#scenarios .signs")


def test_two_runs_share_rows_and_what_changed_comes_first(show, save, good, bad):
    old = save({"test_a": good, "test_b": bad, "test_c": bad, "test_d": good, "test_gone": good}, "old")
    page = show(old, save({"test_a": good, "test_b": bad, "test_c": good, "test_d": bad}, "new"))
    assert texts(page, "#outcome, .answer") == ["Failed", "failed: 3 passed, 2 failed", "failed: 2 passed, 2 failed"]
    assert texts(page, "#scenarios .name") == ["d", "c", "b", "a", "gone"]
    assert texts(page, "#scenarios .change") == ["regressed", "fixed", "broken as before"]
    assert signs(page) == ["✓✕", "✕✓", "✕✕", "✓✓", "✓"]
    page.click("#verdicts .fixed")
    assert texts(page, "#scenarios .name") == ["c"]


def test_reader_steps_between_a_scenarios_timelines(show, save, good, bad):
    page = show(save({"test_it": bad}, "old"), save({"test_it": good}, "new"))
    assert texts(page, ".sides [aria-current]") == ["old: failed"]
    assert "Workload wl" not in texts(page, ".timeline .label")
    page.keyboard.press("r")
    assert "Workload wl" in texts(settled(page), ".timeline .label")
    page.reload()
    assert texts(settled(page), ".sides [aria-current]") == ["new: passed"]
    page.click(".sides a:has-text('old')")
    page.wait_for_selector(".timeline .rule.failed", state="attached")


def test_of_three_runs_none_is_the_baseline(show, save, good, bad):
    page = show(*(save({"test_a": good, "test_b": each}, str(n)) for n, each in enumerate([good, bad, good])))
    assert (signs(page), texts(page, "#scenarios .change")) == (["✓✕✓", "✓✓✓"], ["differs"])
    assert texts(page, ".verdict") == ["failed"]


def test_shards_are_one_run(show, save, good):
    page = show(*(save({f"test_{n}": good}, str(n), shard=Shard(n, 2, "p")) for n in (1, 2)))
    assert (signs(page), texts(page, ".sides")) == (["✓", "✓"], [])


def test_gate_shows_its_own_baseline_and_its_own_findings(show, save, good, bad):
    gate = save({"test_a": good, "test_race": bad}, command="abeyance run s --baseline kueue=v0.17.0")
    save({"test_a": good, "test_race": good, "test_other": bad}, "run/baseline")
    race = {"scenario": "suites/s/test_f.py::test_race", "change": "intermittent in the baseline", "reason": "2 of 6"}
    amend(gate, changes=[race], answer={"status": 0, "totals": "", "problems": []})
    page = show(gate)
    assert texts(page, "#outcome, .difference") == ["Passed", "intermittent in the baseline: 2 of 6"]
    assert signs(page) == ["✓✕", "✓✓"]
    page.keyboard.press("r")
    assert texts(settled(page), ".sides [aria-current]") == ["baseline: passed"]


def test_gate_against_a_saved_report_keeps_its_findings_when_rebuilt(user, visit, show):
    shutil.copy(STAND_IN, user.folder / "test_a.py")
    words = "run", "test_a.py", "-k", "sound or race"
    ran = user.abeyance(*words, "--baseline", user.abeyance(*words, "--use", "kueue=v0.17.0").out)
    page = visit(ran.out / "index.html")
    assert (signs(page), texts(page, "#scenarios .change")) == (["✓✕", "✓✓"], ["regressed"])
    assert texts(show(ran.out), "#scenarios .change") == ["regressed"]


def test_upgrade_names_both_versions(show, save, good):
    later = asdict(good.header.clusters["main"]) | {"components": {"kueue": asdict(ComponentInfo("v0.18.0"))}}
    good.header.options["upgraded"] = {"main": later}
    assert "kueue v0.17.8 to v0.18.0" in show(save({"test_it": good})).inner_text("#runs")
