"""What moves the beginning of a claim, and what faults leave in the history."""

from dataclasses import replace

import pytest
from scenario.stand_in_backend import ENVIRONMENT

from abeyance import job, satisfies
from abeyance.errors import Inconclusive
from abeyance.history import Note, dig, read
from abeyance.scenario.findings import Broken
from abeyance.scenario.polling import look_until
from abeyance.scenario.session import Session
from abeyance.scenario.shake.dice import Dice
from abeyance.scenario.upgrade import upgrade


def at(work, phase):
    return satisfies(work, f"is {phase}", lambda obj: dig(obj, "status", "phase") == phase)


def move(work, phase):
    """As a controller would."""
    work.cluster.kube.patch(work.ref, {"status": {"phase": phase}})


def disturbances(session):
    notes = (each for each in session.recording.records if isinstance(each, Note))
    return [each for each in notes if each.what in ("fault", "healed")]


def test_never_covers_the_writes_since_the_last_wait_even_one_that_waits_itself(cluster):
    work, other = cluster.create(job()), cluster.create(job())
    move(work, "wrong")
    move(work, "right")
    other.delete()
    move(work, "done")
    with pytest.raises(Broken):
        cluster.never(at(work, "wrong"), until=at(work, "done"))


def test_never_does_not_cover_what_came_before_the_last_wait(cluster):
    work = cluster.create(job())
    move(work, "wrong")
    move(work, "right")
    cluster.eventually(at(work, "right"))
    move(work, "done")
    cluster.never(at(work, "wrong"), until=at(work, "done"))
    assert cluster.session.conclude().claims == 2


@pytest.mark.parametrize("fault", ["restart", "upgrade"])
def test_decision_from_before_a_fault_is_no_witness(session, cluster, fault):
    work = cluster.create(job())
    move(work, "decided")
    if fault == "restart":
        cluster.operator("stand-in").restart()
    else:
        session.lease = replace(session.lease, successors=[session.lease.packages["stand-in"]])
        upgrade(cluster)
        assert "stand-in" in session.recording.header.options["upgraded"]["main"]["components"]
    begun, healed = disturbances(session)
    assert (begun.what, begun.data["kind"], healed.what, healed.data) == ("fault", "kill", "healed", begun.data)
    with pytest.raises(Inconclusive, match="is no witness"):
        cluster.never(at(work, "wrong"), until=at(work, "decided"))
    assert not session.conclude().violations


def test_shaking_moves_no_window(cluster):
    work = cluster.create(job())
    move(work, "decided")
    with cluster.operator("stand-in").faulted("pause", shake="wait 1"):
        pass
    cluster.never(at(work, "wrong"), until=at(work, "decided"))
    assert cluster.session.conclude().claims == 1


def test_fault_is_healed_however_its_block_ends(session, cluster):
    operator = session.operators["main", "stand-in"]
    with pytest.raises(ZeroDivisionError), cluster.operator("stand-in").paused():
        raise ZeroDivisionError(operator.at_work())
    assert operator.at_work()
    assert [each.what for each in disturbances(session)] == ["fault", "healed"]


def test_polling_looks_once_even_with_no_time_and_notices_a_crash(session, cluster):
    look_until(cluster, lambda: True, 0, "unseen")
    with pytest.raises(Inconclusive, match="unseen"):
        look_until(cluster, lambda: False, 0.05, "unseen")
    session.operators["main", "stand-in"].process.kill()
    with pytest.raises(Broken, match="no-crash"):
        look_until(cluster, lambda: False, 60, "unseen")


def test_deletion_is_data_also_in_a_history_that_only_words_it(session, cluster):
    cluster.create(job(name="one")).delete()
    session.conclude()
    path, fact = session.recording.path, '{"deletes":"Job one"}'
    assert fact in path.read_text()
    now = list(read(path).records)
    path.write_text(path.read_text().replace(fact, "{}"))
    assert list(read(path).records) == now


def test_seed_stops_the_operator_as_a_wait_begins_and_not_after_the_end(pool, tmp_path):
    throws = (Dice(seed, "test") for seed in range(1000))
    dice = next(each for each in throws if each.stops_operators and each.at_wait(1) and each.at_wait(2))
    with pool.lease(ENVIRONMENT, alone=True) as lease:
        session = Session(lease, "test", tmp_path / "history.jsonl", again="", dice=dice)
        session.open()
        cluster = session.clusters["main"]
        move(work := cluster.create(job()), "done")
        cluster.eventually(at(work, "done"))
        assert session.conclude().claims == 1
        session.before_wait()
        session.close()
    assert [(each.what, each.data["shake"]) for each in disturbances(session)] == [
        ("fault", "wait 1"),
        ("healed", "wait 1"),
    ]
