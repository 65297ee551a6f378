"""When an open obligation is a violation, a doubt, or not judged."""

import pytest
from invariants.owing import Owing
from invariants.story import Story

from abeyance.history import End, History, Violation
from abeyance.judge import Defect, judge
from abeyance.judge.judging import Judge
from abeyance.reporting import Result
from abeyance.reporting.text import coverage


class Suspecting(Owing):
    id = "suspecting"

    def __init__(self, header, world):
        super().__init__(header, world)
        self.obligations = self.suspicions


@pytest.fixture
def story():
    story = Story()
    story.header.options["at_rest"] = True
    story.create("Job", "a", {"owed": True})
    return story


def judged(story, invariant=Owing, **options):
    return story.judge(invariants=[invariant], **options)


def test_witness_and_grace_break_it(story):
    story.wait(6)
    story.edit("a", owed=False)
    (broken,) = (judgement := judged(story)).obligations
    assert judgement.verdict == "failed"
    assert (broken.id, broken.subject, broken.opened, broken.closed) == ("owing", "Job a", 0.001, story.t)


def test_time_alone_does_not(story):
    story.t += 600
    judgement = judged(story)
    assert judgement.verdict == "inconclusive"
    assert "Job a is owed" in judgement.doubts[0]
    assert [(each.broken, each.closed) for each in judgement.obligations] == [(False, None)]
    story.edit("a", owed=False)
    assert judged(story).verdict == "passed"


def too_soon(story):
    story.wait(4)


def set_out_before_the_cause(story):
    story.t += 6
    story.note("witness", began=0, components=[""])


def of_another_component(story):
    story.t += 6
    story.note("witness", began=1, components=["other"])


def under_a_hold(story):
    story.t += 6
    story.note("hold", id="1")
    story.wait(6)


def across_a_fault(story):
    story.t += 6
    story.note("fault", id="1")
    story.note("healed", id="1")
    story.note("witness", began=1, components=[""])


def while_the_subject_moved(story):
    story.t += 6
    story.status("a", active=1)
    story.note("witness", began=1, components=[""])


def while_a_backlog_shrank(story):
    story.create("Job", "b", {"owed": True})
    story.t += 6
    story.edit("b", owed=False)
    story.note("witness", began=1, components=[""])


@pytest.mark.parametrize(
    "witness",
    [
        too_soon,
        set_out_before_the_cause,
        of_another_component,
        under_a_hold,
        across_a_fault,
        while_the_subject_moved,
        while_a_backlog_shrank,
    ],
)
def test_witness_that_proves_nothing(story, witness):
    witness(story)
    assert judged(story).verdict == "inconclusive"
    story.note("released", id="1")
    story.wait(6)
    assert judged(story).verdict == "failed"


def test_teardown_does_not_meet_it(story):
    story.note("teardown")
    story.delete("a")
    assert judged(story).verdict == "inconclusive"


def test_invariant_sees_teardown_only_if_it_asks_to(story, monkeypatch):
    story.edit("a", owed=False)
    story.note("teardown")
    story.edit("a", owed=True)
    story.wait(6)
    assert judged(story).verdict == "failed"
    monkeypatch.setattr(Owing, "watches_teardown", False)
    assert judged(story).verdict == "passed"


def test_suspicion_needs_a_witness_once_the_scenario_is_over(story):
    assert judged(story, Suspecting).verdict == "inconclusive"
    story.note("look", over=True)
    story.t += 6
    assert judged(story, Suspecting).verdict == "inconclusive"
    story.wait(1)
    assert judged(story, Suspecting).verdict == "failed"


def test_it_hides_no_known_defect(story):
    story.records.append(Violation(story.t, "eventually", "it starts", "it did not"))
    names = dict.fromkeys(("id", "title", "upstream"), "K") | {"component": "kueue", "scenario": "test_story"}
    defect = Defect(**names, versions=">=0.17", signatures=[{"check": "eventually", "matches": "it starts"}])
    assert judged(story, defects=[defect]).verdict == "known defect"


def test_history_without_witnesses_is_not_judged(story):
    class Asking(Owing):
        def at_rest(self, t):
            self.recorded("Node")

    story.header.options.clear()
    story.t += 600
    judgement = judged(story, Asking)
    assert judgement.verdict == "passed"
    assert judgement.notices == [
        "not judged, since the history has no witnesses: what owing awaited",
        "not judged, since the history does not record them: Node",
    ]


def test_growing_history_gives_what_is_open_and_the_same_verdict(story):
    story.t += 2
    story.note("look", over=True)
    reader, read = Judge(story.header, invariants=[Owing], defects=()), len(story.records)
    reader.read(story.records)
    assert [(each.obligation.subject, round(each.age)) for each in reader.open()] == [("Job a", 2)]
    story.wait(6)
    reader.read(story.records[read:])
    assert not reader.open()
    whole = History(story.header, [*story.records, End(story.t)])
    assert reader.judgement(so_far=True) == judge(whole, invariants=[Owing], defects=())


def test_undecided_is_counted(story):
    class Unsure(Owing):
        def step(self, change, before):
            self.undecided["it has a choice"] += 2
            return ()

    result = Result.of(judged(story, Unsure), story.header, suite="", profile="", history="")
    assert coverage(result.judged, result.undecided).endswith("; 2 could not be decided\n  2 because it has a choice")
