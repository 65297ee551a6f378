import pytest
from invariants.story import Story

from abeyance import registry
from abeyance.history import Gap, History
from abeyance.judge import Defect, Invariant, Verdict, exit_status, judge

DEFECT = Defect(
    id="X1",
    title="pods start",
    upstream="",
    component="kueue",
    versions="==0.17.0",
    scenario="test_story",
    signatures=[{"check": "suspended-starts-no-pod", "matches": "throughout"}],
)


def breach(story, name="job"):
    story.job(name, queued=False)
    story.pod(f"{name}-pod", owner=name)
    return story


def test_an_empty_history_is_inconclusive():
    assert Story().judge().verdict is Verdict.INCONCLUSIVE


def test_a_cut_off_history_proves_nothing():
    story = breach(Story())
    assert judge(History(story.header, story.records), defects=()).verdict is Verdict.INCONCLUSIVE


def test_only_what_precedes_a_gap_is_judged():
    story = breach(Story(), "early")
    story.records.append(Gap(story.t, "main", 2, "compacted"))
    result = breach(story, "late").judge()
    assert [each.summary.split()[1] for each in result.violations] == ["early"]
    assert "compacted" in result.doubts[0]


def test_a_known_defect_excuses_exactly_one_violation():
    story = breach(Story("v0.17.0"))
    assert story.judge(defects=[DEFECT]).verdict is Verdict.KNOWN_DEFECT
    result = breach(story, "second").judge(defects=[DEFECT])
    assert (len(result.excused), len(result.violations)) == (1, 1)


@pytest.mark.parametrize("version", ["v0.17.8", None])
def test_a_defect_excuses_nothing_in_other_versions(version):
    assert breach(Story(version)).judge(defects=[DEFECT]).verdict is Verdict.FAILED


def test_a_defect_with_no_scenario_excuses_all_that_fits_and_is_never_missed():
    general = DEFECT.model_copy(update={"scenario": ""})
    result = breach(breach(Story("v0.17.0")), "second").judge(defects=[general])
    assert (len(result.excused), result.verdict) == (2, Verdict.KNOWN_DEFECT)
    assert breach(Story("v0.17.8")).judge(defects=[general]).verdict is Verdict.FAILED
    other = general.model_copy(update={"signatures": [general.signatures[0].model_copy(update={"matches": "else"})]})
    assert breach(Story("v0.17.0")).judge(defects=[other]).verdict is Verdict.FAILED
    quiet = Story("v0.17.0")
    quiet.note("claim")
    assert quiet.judge(defects=[general]).absent == []


def test_a_defect_that_does_not_show_is_announced():
    story = Story("v0.17.0")
    story.note("claim")
    result = story.judge(defects=[DEFECT])
    assert (result.verdict, result.absent) == (Verdict.PASSED, [DEFECT])


@pytest.mark.parametrize(("version", "applies"), [("v0.17.0", False), ("v0.18.0-rc.1", True), (None, True)])
def test_an_invariant_binds_only_its_versions(version, applies):
    newer = type("Newer", (registry.of(Invariant)["unsuspended-only-after-admission"],), {"versions": ">=0.18"})
    assert bool(Story(version).judge(invariants=[newer]).judged) is applies


@pytest.mark.parametrize(
    ("verdicts", "lenient", "strict"),
    [
        (["passed", "not run"], 0, 0),
        (["known defect"], 0, 1),
        (["inconclusive", "failed"], 1, 1),
        (["inconclusive", "passed"], 3, 3),
        (["not run"], 3, 3),
        ([], 3, 3),
    ],
)
def test_exit_status(verdicts, lenient, strict):
    verdicts = [Verdict(each) for each in verdicts]
    assert (exit_status(verdicts), exit_status(verdicts, strict=True)) == (lenient, strict)
