"""The table of kinds by behaviours, with no cluster."""

from dataclasses import replace

import pytest

from abeyance.history import Violation
from abeyance.judge import Judgement, known_defects
from abeyance.reporting.table import Table
from abeyance.settings import Settings
from abeyance.systems.jobs.parties import BEHAVIOURS, parties
from abeyance.systems.jobs.table import cells

BROKEN = Violation("never", "it has a pod", "it had one", 0.0, ())
#: An extension whose kinds each lack one thing that the contract needs.
LACKING = """
from abeyance import JobKind, register

class Incomplete(JobKind):
    started = result = pods = None

@register
class Unqueued(Incomplete):
    kind = "Workload"

@register
class Unbuilt(Incomplete):
    kind, framework = "Cohort", "Cohort.v1beta2.kueue.x-k8s.io"
"""


def varied(name, **facts):
    party = parties()[name]
    return replace(party, kind=type("Varied", (type(party.kind),), facts)())


def table(party, **judgements):
    tried = [each for each in BEHAVIOURS if party.applies(each)]
    return Table(cell for each in tried for cell in cells(party, each, judgements.get(each, Judgement())))


def row(found):
    (only,) = found.rows.values()
    return {column: only[column].lines[0] for column in found.columns}


def test_what_cannot_apply_is_marked_and_has_no_scenario():
    found = row(table(varied("Job", finishes=False)))
    assert tuple(found) == BEHAVIOURS
    assert [column for column, text in found.items() if text != "passed"] == ["succeeded", "failed", "operator restart"]
    assert set(found.values()) == {"passed", "n/a"}


@pytest.mark.parametrize(
    ("judgement", "text", "totals"),
    [
        (Judgement(), "passed", "1 passed"),
        (Judgement(violations=[BROKEN]), "FAILED", "1 failed"),
        (Judgement(doubts=["no witness"]), "inconclusive", "1 inconclusive"),
        (Judgement(not_run="no runtime"), "not run", "1 not tried in full"),
        (Judgement(excused=[(known_defects()[0], BROKEN)]), f"defect {known_defects()[0].id}", "1 with known defects"),
    ],
)
def test_kind_has_passed_only_if_each_behaviour_has(judgement, text, totals):
    found = table(parties()["JobSet"], placed=judgement)
    assert (row(found)["placed"], found.totals) == (text, f"Job kinds: {totals}")


def test_only_the_endings_need_a_real_runtime():
    party = varied("JobSet", runtime="Ray")
    reasons = {each: reason for each in BEHAVIOURS if (reason := party.why_not_run(each, Settings()))}
    assert list(reasons) == ["succeeded", "failed"]
    assert "really run Ray" in reasons["failed"]


def test_kinds_that_cannot_be_tried_are_shown_and_pass_nothing(user):
    (user.folder / "lacking.py").write_text(LACKING)
    ran = user.abeyance("run", "jobs", "--extension=lacking.py", "--job-kinds=Workload,Cohort,LMEvalJob", "-n1")
    assert ran.status == 3, ran.output
    assert "Job kinds: 3 not tried in full" in ran.output
    for reason in ("Workload has no `framework`", "Cohort has no `build`", "--use trustyai="):
        assert reason in ran.output
    assert ["LMEvalJob", *["not", "run"] * len(BEHAVIOURS)] in [each.split() for each in ran.output.splitlines()]
    assert f"| `LMEvalJob` |{' `not run` |' * len(BEHAVIOURS)}" in (ran.out / "summary.md").read_text()
