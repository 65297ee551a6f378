"""Two violations are the same only if they are the same write or panic, at the same point of the scenario."""

import json

import pytest
from gate.verdicts import result, violation

from abeyance.cli.baseline import choose_baseline
from abeyance.history import End, Header, History, Note, write
from abeyance.reporting.answer import Ending
from abeyance.reporting.conformance import write_conformance
from abeyance.reporting.github import annotations
from abeyance.reporting.markdown import markdown
from abeyance.settings import Settings

BYSTANDER = result(name="test_bystander")


def refusal(request, message):
    return violation("accepted", "a valid write is accepted", f"{request} was refused: {message}")


def finishing(tag="ab-0a1b2c", suffix="5479f"):
    path = f"/apis/kueue.x-k8s.io/v1beta1/namespaces/{tag}/workloads/job-job-1-{suffix}/status"
    return refusal(f"PATCH {path}", "no such key: priorityClassSource")


def creating(message="denied"):
    return refusal("POST /apis/kueue.x-k8s.io/v1beta2/namespaces/ab-0a1b2c/workloads", message)


def crash(*log):
    lines = "".join(f"\n  {each}" for each in log)
    return violation("no-crash", "an operator stays up", f"kueue on cluster main exited. From its log:{lines}")


def panic(message="nil pointer dereference", function="Admit", chance=1):
    return crash(
        f"panic: runtime error: {message}",
        f"[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x194f0f{chance}]",
        f"goroutine 21{chance} [running]:",
        f"example.org/scheduler.(*Scheduler).{function}(0xc00{chance}?, {{0x5ab0{chance}?, 0x1?}})",
        f"\t/build-{chance}/scheduler.go:11{chance} +0x1f{chance}",
    )


def pod_of(job):
    return violation("suspended-starts-no-pod", "a suspended job starts no pod", f"Job {job} was suspended, yet:")


def expiry(seconds, worker):
    return violation("eventually", "Job job-1 runs", f"it did not come about in {seconds} s on cluster {worker}")


def labels(now, before):
    return [each.label for each in Ending([now, BYSTANDER], "").answer(before).items]


@pytest.mark.parametrize(
    ("before", "now"),
    [
        pytest.param(finishing(), creating(), id="another write"),
        pytest.param(creating(), creating("quota exceeded"), id="another cause"),
        pytest.param(panic(), panic("index out of range"), id="another panic"),
        pytest.param(panic(), panic(function="Preempt"), id="the same panic from elsewhere"),
        pytest.param(crash("lost the lease"), crash("no such flag"), id="another exit"),
        pytest.param(pod_of("job-1"), pod_of("job-2"), id="another subject"),
    ],
)
def test_one_claim_broken_in_another_way_is_a_regression(before, now):
    assert labels(result(now), [result(before, defect="kueue-10631")]) == ["regressed"]


@pytest.mark.parametrize("broken", [violation(), creating(), panic()])
def test_the_same_at_another_point_is_a_regression(broken):
    assert labels(result(broken, claims=1), [result(broken, claims=3)]) == ["regressed"]


@pytest.mark.parametrize(
    ("before", "now"),
    [
        (finishing(), finishing("ab-ffee99", "c97af")),
        (panic(), panic(chance=2)),
        (expiry(10, "worker-1"), expiry(37.5, "worker-2")),
        (creating("bad [hidden:0123456789] from 10.0.0.1:4431"), creating("bad [hidden:abcdef0123] from 10.0.0.2:99")),
        (crash("a", "E1230 00:01:02.345678  12 main.go:7] no"), crash("b", "E0101 10:11:12.000001 3456 main.go:9] no")),
    ],
)
def test_chance_makes_no_difference(before, now):
    assert labels(result(now), [result(before)]) == ["broken as before"]


def saved(folder, broken, *, writes=(), early=False):
    """A report read back as a baseline. With `writes` it has its history; an `early` one has only the first keys."""
    folder.mkdir()
    write_conformance(folder / "conformance.json", [result(broken)], totals={}, command="", backend="local")
    stored = json.loads((folder / "conformance.json").read_text())
    (scenario,) = stored["scenarios"]
    if early:
        stored.pop("answer", None)
        scenario["violations"] = [{"check": broken.check, "claim": broken.claim, "defect": ""}]
    if writes:
        scenario["history"] = "history.jsonl"
        steps = [Note(0.5, "step", each, "main") for each in writes]
        write(History(Header(scenario["id"], {}), [*steps, broken, End(2.0)]), folder / "history.jsonl")
    (folder / "conformance.json").write_text(json.dumps(stored))
    return choose_baseline([str(folder)], Settings(), []).results(folder)


def test_early_report_tells_another_write_by_its_text(tmp_path):
    assert labels(result(creating()), saved(tmp_path / "a", finishing(), early=True)) == ["regressed"]


def test_early_report_alone_cannot_tell_the_point(tmp_path):
    answer = Ending([result(finishing()), BYSTANDER], "").answer(saved(tmp_path / "a", finishing(), early=True))
    assert (answer.status, "give its folder with the histories" in answer.items[0].reason) == (3, True)


@pytest.mark.parametrize(
    ("writes", "label"), [(["create a", "create b"], "broken as before"), (["create a"], "regressed")]
)
def test_histories_tell_which_write_was_refused(tmp_path, writes, label):
    before = saved(tmp_path / "a", creating(), writes=["create a", "create b"], early=True)
    (now,) = saved(tmp_path / "b", creating(), writes=writes, early=True)
    assert labels(now, before) == [label]


def test_a_panic_that_stops_every_scenario_is_shown_once():
    names = [f"test_{number}" for number in range(15)]
    answer = Ending([result(panic(), name=each) for each in names], "").answer([result(name=each) for each in names])
    assert answer.totals.startswith("15 regressed")
    # As the reason, and in the evidence.
    assert [text.count("nil pointer") for text in (markdown(answer), "".join(annotations(answer)))] == [2, 2]
