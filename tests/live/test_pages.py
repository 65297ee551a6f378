"""The pages of real runs, at a laptop's width and a phone's."""

import pytest
from browsing import settled, spills, texts

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def gate(keeper):
    """The baseline has a known defect that is fixed since, so nothing is repeated."""
    chosen = "finished_through_v1beta1 or test_job_that_fits_runs"
    ran = keeper.abeyance("run", "kueue", "-k", chosen, "--strict", "--baseline", "kueue=v0.17.0")
    assert ran.status == 0, ran.output
    return ran.out


@pytest.mark.parametrize("width", [1280, 390])
def test_gate_leads_from_what_was_fixed_to_the_baselines_failure(gate, visit, width):
    page = visit(gate / "index.html")
    page.set_viewport_size({"width": width, "height": 800})
    assert texts(page, "#outcome, #scenarios .signs, #scenarios .change") == ["Passed", "!✓", "fixed", "✓✓"]
    page.keyboard.press("r")
    assert settled(page).locator(".timeline .rule.known-defect").count() == 1
    assert "kueue=v0.17.0" in page.inner_text(".again code")
    assert spills(page) == []


def test_known_defect_fails_a_strict_run(gate, visit):
    assert texts(visit(gate / "baseline/index.html"), "#outcome, .verdict") == ["Failed", "known defect"]


def test_profile_with_a_scenario_that_did_not_run_is_inconclusive(probe, visit):
    ran = probe("verdicts.py", "-k", "test_passes or needs_containers", "--profile", "core")
    assert texts(visit(ran.out / "index.html"), "#outcome, .verdict") == ["Inconclusive", "not run"]
