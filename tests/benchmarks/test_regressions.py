"""The catch rates' bookkeeping, against a stand-in for the clusters."""

import json
import runpy
from types import SimpleNamespace

import pytest

from abeyance import paths

regressions = SimpleNamespace(**runpy.run_path(str(paths.DATA / "benchmarks/regressions.py")))
GATE, REST = [f"gate-{number}" for number in range(16)], ["rest-0", "rest-1"]


class StandInLab:
    """`breaks` has the switches that must all be on for a scenario to fail, with the scenario and the check."""

    def __init__(self, breaks, unreached=(), status=1, unjudged=()):
        self.breaks, self.unreached, self.status, self.unjudged = breaks, unreached, status, unjudged
        self.runs, self.explored = [], []

    def scenarios(self):
        return GATE + REST

    def run(self, on, words, until_failure=False):
        scenarios = [each for each in (GATE if "kueue" in words else words) if on or each not in self.unjudged]
        self.runs.append((list(on), scenarios))
        failures = {}
        for needed, scenario, check in self.breaks:
            if set(needed) <= set(on) and scenario in scenarios:
                failures.setdefault(scenario, [check])  # A scenario ends at its first failure.
        differed = {name: scenarios for name in "abc" if not on and name not in self.unreached}
        return regressions.Outcome(self.status if failures else 0, failures, dict.fromkeys(scenarios, 1), differed)

    def explore(self, on, seconds, seed):
        self.explored.append((list(on), seed))
        self.now += seconds
        return [each for needed, each, _ in self.breaks if set(needed) <= set(on) and each.endswith(".py")][:1]

    now = 0


@pytest.fixture
def measure(monkeypatch):
    def measure(lab, state=None):
        state = {} if state is None else state
        scope = regressions.Measurement.gate.__globals__
        monkeypatch.setitem(scope, "time", SimpleNamespace(monotonic=lambda: lab.now))
        measurement = regressions.Measurement(lab, "abc", state, lambda: None)
        measurement.gate()
        measurement.suite()
        measurement.explore(600, seed=1, slices=3)
        caught = {name: each["caught"] for name, each in state["switches"].items() if each["caught"]}
        return {name: (each["stage"], *each["by"]) for name, each in caught.items()}

    return measure


def test_each_switch_is_credited_to_the_first_stage_that_catches_it(measure):
    lab, state = StandInLab([("a", "gate-0", "x"), ("ab", "gate-7", "x"), ("b", "rest-1", "x"), ("c", "p.py", "x")]), {}
    assert measure(lab, state) == {"a": ("gate", "gate-0"), "b": ("suite", "rest-1"), "c": ("explore", "p.py")}
    assert [scenarios for on, scenarios in lab.runs if "a" in on] == [sorted(GATE)[:12]]
    assert list(regressions.summary("abc", state))[-3:] == [
        "up to gate: 1 of 3",
        "up to suite: 2 of 3",
        "up to explore: 3 of 3",
    ]


@pytest.mark.parametrize(
    "lab",
    [
        StandInLab([("", "gate-0", "x"), ("", "rest-0", "x"), ("", "p.py", "x")]),
        StandInLab([("ab", "rest-0", "x"), ("bc", "p.py", "x")]),
        StandInLab([("a", "gate-0", "x")], status=3),
        StandInLab([("a", "gate-0", "x")], unjudged=["gate-0"]),
    ],
    ids=["fails with no switch on", "fails only with two on", "inconclusive", "not judged with no switch on"],
)
def test_what_is_no_catch(measure, lab):
    assert measure(lab) == {}


def test_scenario_that_has_caught_one_switch_is_tried_first_for_the_next(measure):
    lab = StandInLab([("a", "gate-7", "x"), ("b", "gate-7", "x")])
    measure(lab)
    assert [scenarios for on, scenarios in lab.runs if "b" in on] == [["gate-7", *sorted(GATE)[:11]]]


def test_switch_that_changes_no_decision_is_only_explored(measure):
    lab, state = StandInLab([], unreached="a"), {}
    measure(lab, state)
    assert not [on for on, _ in lab.runs if "a" in on]
    assert state["switches"]["a"]["missed"]["suite"] == "changes no decision"
    assert lab.explored[0] == (["a", "b", "c"], 1)


def test_exploring_goes_on_without_what_it_has_caught_until_the_time_is_up(measure):
    lab = StandInLab([("a", "p.py", "x"), ("b", "q.py", "x")])
    assert measure(lab) == {"a": ("explore", "p.py"), "b": ("explore", "q.py")}
    assert lab.explored == [(["a", "b", "c"], 1), (["b", "c"], 2), (["c"], 3)]


def test_resuming_repeats_nothing(measure):
    state = {}
    first = measure(StandInLab([("a", "gate-0", "x")]), state)
    again = StandInLab([])
    assert measure(again, json.loads(json.dumps(state))) == first == {"a": ("gate", "gate-0")}
    assert again.runs == again.explored == []


def test_sighting_counts_for_the_scenarios_around_it_or_else_for_all():
    spans = {"early": (10, 20), "late": (30, 40)}
    seen = regressions.during([(15, "a"), (25, "a"), (0, "b")], spans)
    assert seen == {"a": ["early"], "b": ["early", "late"]}


def test_switch_with_which_nothing_can_be_judged_is_tried_no_further(measure):
    class NeverReady(StandInLab):
        def run(self, on, words, until_failure=False):
            outcome = super().run(on, words)
            return regressions.Outcome(3) if "a" in on else outcome

    lab = NeverReady([("b", "rest-0", "x")])
    assert measure(lab) == {"b": ("suite", "rest-0")}
    assert sum("a" in on for on, _ in [*lab.runs, *lab.explored]) == 1
