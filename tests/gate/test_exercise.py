"""An invariant that has gone blind does not pass."""

import re
from dataclasses import replace

import pytest

from abeyance import paths, registry
from abeyance.judge import Invariant
from abeyance.reporting.answer import Ending
from abeyance.reporting.conformance import read_conformance
from abeyance.reporting.exercise import exercises

CORE = read_conformance(paths.DATA / "reports" / "kueue-v0.17" / "kueue_core_kueue-v0.17.8_1.34.3_local").scenarios
PREEMPTION = "preemption-follows-policy"


def blind(invariant):
    return [replace(each, judged=each.judged | {invariant: 0}) for each in CORE]


@pytest.mark.parametrize("invariant", CORE[0].judged)
@pytest.mark.parametrize("baseline", [None, CORE], ids=["alone", "gate"])
def test_suite_does_not_pass_if_an_invariant_found_no_subject(invariant, baseline):
    answer = Ending(blind(invariant), "").answer(baseline)
    assert (answer.status, [each.split()[0] for each in answer.problems]) == (3, [invariant])


def test_scenarios_that_were_not_selected_or_not_run_owe_nothing():
    meant = {each.id for each in CORE if each.judged[PREEMPTION]}
    others = [each for each in blind(PREEMPTION) if each.id not in meant]
    not_run = [replace(each, verdict="not run") for each in blind(PREEMPTION) if each.id in meant]
    assert [Ending(each, "").answer().status for each in (others, others + not_run)] == [0, 0]


def test_invariant_that_does_not_apply_to_the_version_owes_nothing():
    results = [replace(each, judged={k: v for k, v in each.judged.items() if k != PREEMPTION}) for each in CORE]
    assert Ending(results, "").answer().status == 0


def test_every_invariant_is_exercised_by_scenarios_that_exist():
    ours = {each.id for each in registry.of(Invariant).values() if each.__module__.startswith("abeyance.")}
    assert {name for invariants in exercises().values() for name in invariants} == ours
    for suite, invariants in exercises().items():
        source = "".join(each.read_text() for each in (paths.SUITES / suite).glob("test_*.py"))
        assert {name for names in invariants.values() for name in names} <= set(re.findall(r"def (test_\w+)", source))
