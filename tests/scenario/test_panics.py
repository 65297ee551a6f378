"""A panic that an operator recovers from fails the scenario that caused it, and no other."""

import json

import pytest
from scenario.stand_in_backend import ENVIRONMENT, StandInBackend, StandInOperator

from abeyance.history import Violation
from abeyance.scenario.panics import panics_in, report_panics
from abeyance.scenario.session import Session

STACK = """goroutine 7 [running]:
example.com/runtime.logPanic({0x1, 0x2})
\t/src/runtime.go:132 +0xbc
panic({0x3?, 0x4?})
\truntime/panic.go:783 +0x132
runtime.panicmem(...)
\truntime/panic.go:262
example.com/queue.(*Ungater).assign(0xc0, {0x5})
\texample.com/queue/ungater.go:41 +0x1d
"""
TEXT = "index out of range [2]\n  in example.com/queue.(*Ungater).assign"


def structured(second=0, **fields):
    entry = {"ts": second, "msg": "Observed a panic", **fields, "panic": "index out of range [2]", "stacktrace": STACK}
    retry = {"msg": "Reconciler error", "error": "panic: index out of range [2] [recovered]"}
    return f"{json.dumps(entry)}\n{json.dumps(retry)}\n"


@pytest.fixture
def log(monkeypatch):
    lines = []
    monkeypatch.setattr(StandInOperator, "follow_log", lambda _: lambda: "".join(lines))
    return lines


@pytest.fixture
def pair(log, pool, tmp_path):
    with pool.lease(ENVIRONMENT) as lease:
        yield [Session(lease, name, tmp_path / name, again="") for name in ("one", "other")]


def reported(*sessions):
    for session in sessions:
        report_panics(session)
    return [[it for it in each.recording.records if isinstance(it, Violation)] for each in sessions]


@pytest.mark.parametrize(
    "text",
    [
        structured(),
        f"2030/01/02 03:04:05 http: panic serving 127.0.0.1:4242: index out of range [2]\n{STACK}",
        f"E0102 03:04:05.000 1 runtime.go:79] Observed a panic: index out of range [2]\n{STACK}",
        f'E0102 03:04:05.000 1 panic.go:262] "Observed a panic" panic="index out of range [2]" stacktrace=<\n{STACK}',
        f"[Recovery] 2030/01/02 - 03:04:05 panic recovered:\nindex out of range [2]\n{STACK}",
    ],
)
def test_each_style_gives_the_cause_and_its_place(text):
    assert [each.text for each in panics_in(f"starting\n{text}done\n")] == [TEXT]


def test_repeated_panic_fails_the_scenario_once(log, session):
    log += [structured(second, namespace=session.tag) for second in range(3)]
    judgement = session.conclude()
    session.close()
    (violation,) = session.reconsider(judgement).violations
    assert (violation.check, violation.hint) == ("no-panic", "")
    assert violation.summary == f"stand-in on cluster main recovered from a panic: {TEXT}"


def test_panic_in_teardown_counts(log, session):
    judgement = session.conclude()
    log.append(structured(namespace=session.tag))
    session.close()
    assert [each.check for each in session.reconsider(judgement).violations] == ["no-panic"]


def test_panic_goes_to_the_scenario_that_it_names(log, pair):
    log.append(structured(name=f"{pair[1].tag}-queue"))
    assert list(map(len, reported(*pair))) == [0, 1]


def test_panic_that_names_nobody_goes_to_one_scenario_with_a_hint(log, pair):
    log.append(structured())
    (first,), second = reported(*pair)
    assert ("run this one alone" in first.hint, second) == (True, [])


def test_panic_of_a_scenario_that_is_over_is_not_lost(log, pair):
    report_panics(pair[1], last=True)
    log.append(structured(namespace=pair[1].tag))
    assert list(map(len, reported(pair[0]))) == [1]


def test_other_tenants_panic_is_not_ours(log, pair, monkeypatch):
    monkeypatch.setattr(StandInBackend, "borrowed", True)
    log.append(structured(namespace="finance"))
    assert reported(*pair) == [[], []]
