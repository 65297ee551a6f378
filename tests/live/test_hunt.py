"""A hunt against the real Kueue."""

import re

import pytest

from abeyance.history import Note, read
from abeyance.scenario.shake.dice import Dice

pytestmark = pytest.mark.live

SCENARIO = "test_job_that_fits_runs_to_completion"


def test_failing_round_is_shown_against_the_passing_ones(keeper, request):
    probes = request.path.with_name("probes")
    ran = keeper.abeyance("hunt", "starved.py", "--count", 3, "-n", 0, cwd=probes)
    assert (ran.status, "1 of 3 rounds failed" in ran.output) == (1, True), ran.output
    assert re.search(r"failing .* Workload .*QuotaReserved=False.*\n +passing .*QuotaReserved=True", ran.output)


def test_only_some_passing_histories_are_kept(keeper):
    ran = keeper.abeyance("hunt", "kueue", "-k", "test_lending_more_than_nominal", "--count", 11, "-n", 0)
    kept = [each["history"] for each in ran.results.values() if each["history"]]
    assert (ran.status, len(ran.results), len(kept)) == (0, 11, 10), ran.output
    assert sorted(ran.out.glob("histories/**/*.jsonl")) == sorted(ran.out / each for each in kept)


def shaken(keeper, fits):
    """The faults of a round that passes under the first seed that fits."""
    seed = next(each for each in range(10_000) if fits(Dice(each, SCENARIO)))
    ran = keeper.abeyance("run", "kueue", "-k", SCENARIO, "--seed", seed)
    assert ran.status == 0, ran.output
    history = read(ran.out / ran.results[SCENARIO]["history"])
    assert history.header.options["seed"] == seed
    notes = [each for each in history.records if isinstance(each, Note)]
    faults = [each.data for each in notes if each.what == "fault"]
    assert sorted(each["id"] for each in faults) == sorted(each.data["id"] for each in notes if each.what == "healed")
    return {each["shake"]: each["kind"] for each in faults}, history


def test_seed_delays_and_conflicts_with_the_writes_that_it_names(keeper):
    def fits(dice):
        unsuspend = dice.at_write("main: Job update 1", update=True)
        create = dice.at_write("main: Workload create 1", update=False)
        return not dice.stops_operators and create and unsuspend and unsuspend.kind == "conflict"

    faults, history = shaken(keeper, fits)
    assert (faults["Workload create 1"], faults["Job update 1"]) == ("delay", "conflict")
    jobs = [each.object for each in history.records if getattr(each, "kind", "") == "Job"]
    touched = next(each for each in jobs if "abeyance.dev/shake" in each["metadata"].get("annotations", {}))
    assert touched["spec"]["suspend"]  # It came before the write that Kueue had already sent.


def test_seed_stops_the_operator_at_the_waits_that_it_names(keeper):
    def fits(dice):
        return dice.stops_operators and [each and each.kind for each in map(dice.at_wait, (2, 3))] == [
            "pause",
            "restart",
        ]

    faults, _ = shaken(keeper, fits)
    assert (faults["wait 2"], faults["wait 3"]) == ("pause", "kill")
