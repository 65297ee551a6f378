"""Rates, causes, departures, and what a seed decides."""

import pytest
from invariants.story import Story

from abeyance.history import History, Violation
from abeyance.history.departure import departure
from abeyance.judge import Judgement
from abeyance.plugin.extent import Extent
from abeyance.reporting.hunt import RoundResult, cause, findings, interval
from abeyance.scenario.shake.dice import Dice


@pytest.mark.parametrize(
    ("failures", "rounds", "expected"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1))],
)
def test_interval(failures, rounds, expected):
    assert interval(failures, rounds) == pytest.approx(expected, abs=1e-4)


def test_rounds_that_prove_nothing_count_neither_way(tmp_path):
    verdicts = ["passed", "known defect", "inconclusive", "inconclusive"]
    text = findings([RoundResult("a", number, each) for number, each in enumerate(verdicts, 1)], tmp_path)
    assert "1 of 2 rounds failed: 50.0%" in text
    assert "not counted: 2 inconclusive" in text
    assert "a: no rate: 1 inconclusive" in findings([RoundResult("a", 1, "inconclusive")], tmp_path)


def test_causes_ignore_chance_and_nothing_else():
    def broke(claim, check="never", summary=""):
        return cause(Judgement([Violation(0, check, claim, summary)]))

    assert broke("Pod job-1-x7k2p in ab-12ab34 is gone") == broke("Pod job-1-9bq4z in ab-ffee00 is gone")
    assert broke("Job job-1 runs") != broke("Job job-2 runs")
    assert broke("Job a-older runs") != broke("Job a-newer runs")
    assert broke("stays up", "no-crash", "panic at 0xc0001") == broke("stays up", "no-crash", "panic at 0xc0fe2")
    assert broke("stays up", "no-crash", "panic: nil map") != broke("stays up", "no-crash", "panic: bad index")


def told(suffix, *steps):
    story = Story()
    story.job()
    story.workload(name := f"job-{suffix}", owner="job")
    actions = {
        "admit": lambda: story.reserve(name),
        "resume": lambda: story.edit("job", suspend=False),
        "evict": lambda: story.status(name, Evicted=True),
        "queue": story.queue,
        "end": lambda: story.note("teardown"),
        "shake": lambda: story.note("fault", id="1", shake="wait 1"),
    }
    for step in steps:
        actions[step]()
    return History(story.header, story.records)


PASSING = [told("3fa2c", "queue", "admit", "resume"), told("77b01", "admit", "resume", "queue")]


@pytest.mark.parametrize(
    ("steps", "failing", "passing"),
    [
        (["queue", "evict"], "Evicted=True", "QuotaReserved=True, Admitted=True"),
        (["admit", "queue", "resume", "evict"], "Evicted=True", None),
        (["queue", "admit"], None, "suspend=false"),
        (["queue", "admit", "end", "evict"], None, "suspend=false"),
        (["queue", "admit", "resume", "end", "evict"], "Evicted=True", None),
        (["queue", "resume", "admit"], "suspend=false", "QuotaReserved=True, Admitted=True"),
    ],
)
def test_departure_is_what_no_passing_round_has(steps, failing, passing):
    found = departure(told("0c9d4", "shake", *steps), PASSING)
    assert (found.failing and found.failing.text, found.passing and found.passing.text) == (failing, passing)
    assert [line.subject for line in found.lead_up].count("shake") == 1


def test_state_that_one_passing_round_recovered_from_is_still_shown():
    recovered = told("5e5e5", "queue", "evict", "admit", "resume")
    found = departure(told("0c9d4", "queue", "evict", "resume"), [recovered, *PASSING])
    assert (found.failing.text, found.passing.text) == ("Evicted=True", "QuotaReserved=True, Admitted=True")
    assert found.index == 1


def test_detour_gives_way_to_a_lasting_difference():
    found = departure(told("0c9d4", "evict", "admit", "queue"), PASSING)
    assert (found.failing, found.passing.text) == (None, "suspend=false")
    assert "Evicted=True" in [line.text for line in found.lead_up]
    assert departure(told("0c9d4", "evict", "admit", "queue", "resume"), PASSING).failing.text == "Evicted=True"


def test_order_that_varies_among_passing_rounds_is_no_departure():
    assert departure(told("0c9d4", "admit", "queue", "resume"), PASSING) is None


def test_seed_decides_each_occasion_whatever_came_before():
    def jolts(seed, numbers):
        return {each: Dice(seed, "test_a").at_write(f"Job update {each}", update=True) for each in numbers}

    assert jolts(7, range(50)) == jolts(7, reversed(range(50))) != jolts(8, range(50))
    assert {each and each.kind for each in jolts(7, range(50)).values()} == {None, "delay", "conflict"}


def test_only_updates_conflict_and_a_round_has_one_restart_at_most():
    rounds = [Dice(seed, "test_a") for seed in range(50)]
    assert {jolt.kind for dice in rounds if (jolt := dice.at_write("Pod create 1", update=False))} == {"delay"}
    stops = [[jolt.kind for number in range(1, 10) if (jolt := dice.at_wait(number))] for dice in rounds]
    assert {each.count("restart") for each in stops} == {0, 1}


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1.5m", 90), ("2h", 7200)])
def test_lengths_of_time(text, seconds):
    assert Extent.parse(None, text, False).seconds == seconds
