"""A session ends at rest, on the stand-in backend."""

import pytest
from invariants.owing import Owing

from abeyance import Invariant, has_pod, has_status, job, registry, timeouts
from abeyance.environments.system import System
from abeyance.history import Change, Note, read
from abeyance.judge import grace, judge
from abeyance.scenario import rest
from abeyance.scenario.findings import Broken


class Witnessing(System):
    name = witnesses = "stand-in"

    @classmethod
    def witness(cls, errand):
        ref = errand.create(job())
        yield lambda: cls.arrives(errand.kube.get(ref))

    arrives = bool


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setitem(registry.of(Invariant), "owing", Owing)
    monkeypatch.setitem(registry.of(System), "stand-in", Witnessing)
    monkeypatch.setattr(Owing, "component", "stand-in")
    monkeypatch.setattr(grace.Clock.past, "__defaults__", (0.3,))
    for module, name in (rest, "GRACE"), (rest, "_PAUSE"), (timeouts, "LONG_OPEN"), (timeouts, "CLAIM"):
        monkeypatch.setattr(module, name, 0.3)
    monkeypatch.setattr(timeouts, "LOOK_EVERY", 0.05)


@pytest.fixture
def owed(cluster):
    work = cluster.create(job(spec={"owed": True}))
    cluster.eventually(has_status(work, active=0), within=30)
    return work


def ending(session):
    """The last verdict, which the saved history must give too, and the notes of the ending."""
    judgement = session.conclude()
    session.close()
    judgement, history = session.reconsider(judgement), read(session.recording.path)
    assert judge(history) == judgement
    notes = [each.what for each in history.records if isinstance(each, Note)]
    return judgement, [each for each in notes if each in ("look", "witness", "teardown")]


def test_nothing_open_is_one_look_before_teardown_and_one_after(session, owed):
    owed.patch({"spec": {"owed": False}})
    judgement, notes = ending(session)
    assert (judgement.verdict, notes) == ("passed", ["look", "teardown", "look"])
    *_, last = (each for each in read(session.recording.path).records if isinstance(each, Change))
    assert (last.op, last.uid) == ("deleted", owed.uid)


def test_it_waits_for_a_slow_operator(session, cluster, owed, monkeypatch):
    def arrives(_):
        cluster.kube.patch(owed.ref, {"spec": {"owed": False}})
        return True

    monkeypatch.setattr(Witnessing, "arrives", arrives)
    assert ending(session)[0].verdict == "passed"


def test_what_stays_open_fails_and_the_witness_leaves_no_trace(session, cluster, owed):
    judgement, notes = ending(session)
    assert ([each.check for each in judgement.violations], judgement.doubts) == (["owing"], [])
    assert notes.count("witness") == 1
    assert "abeyance-witness" not in session.recording.path.read_text() + str(list(cluster.kube.objects))


def test_component_with_no_witness_gets_the_time_of_a_claim(session, owed, monkeypatch):
    monkeypatch.setattr(Witnessing, "witnesses", "")
    assert ending(session)[0].verdict == "failed"
    (note,) = (each for each in read(session.recording.path).records if getattr(each, "what", "") == "witness")
    assert note.t - note.data["began"] >= timeouts.CLAIM


@pytest.mark.parametrize("witnesses", ["stand-in", ""])
def test_frozen_operator_is_inconclusive(session, owed, monkeypatch, witnesses):
    monkeypatch.setattr(Witnessing, "witnesses", witnesses)
    session.lease.backend.operator("main", "stand-in").pause()
    judgement, notes = ending(session)
    assert judgement.verdict == "inconclusive"
    assert "witness" not in notes
    assert any("still open: Job job-1 is owed" in each for each in judgement.doubts)


def test_witness_that_never_arrives_is_inconclusive(session, owed, monkeypatch):
    monkeypatch.setattr(Witnessing, "arrives", lambda _: False)
    judgement, _ = ending(session)
    assert judgement.verdict == "inconclusive"
    assert "no witness came from stand-in" in judgement.doubts[0]


def test_broken_claim_does_not_wait(session, cluster, owed):
    with pytest.raises(Broken):
        cluster.eventually(has_pod(owed), within=0.05)
    judgement, notes = ending(session)
    assert ([each.check for each in judgement.violations], judgement.doubts) == (["eventually"], [])
    assert notes == ["look", "teardown", "look"]


def test_clean_up_of_a_command_hides_nothing(session, owed):
    turns = iter(range(100_000))

    def ends_within(seconds):
        session.recording.await_more(len(session.recording.records), seconds)
        return next(turns) > 200 or bool(session.rest.judge.judgement(so_far=True).violations)

    session.rest.accompany(ends_within)
    owed.delete()
    assert ending(session)[0].verdict == "failed"


def test_objects_can_be_kept(session, cluster, owed):
    owed.patch({"spec": {"owed": False}})
    judgement = session.conclude()
    session.close(keep=True)
    assert owed.ref in cluster.kube.objects
    assert session.reconsider(judgement).verdict == judge(read(session.recording.path)).verdict == "passed"
