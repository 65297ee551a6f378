"""Scenarios that would pass, but for something that goes wrong out of pytest's sight."""

import threading

import pytest
from invariants.owing import Owing
from scenario.stand_in_backend import StandInComponent

from abeyance import Invariant, environment, has_pod, has_status, job, registry, satisfies, timeouts
from abeyance.errors import SetupError
from abeyance.judge import grace
from abeyance.scenario import rest

pytestmark = environment(StandInComponent())


@pytest.fixture
def work(cluster):
    work = cluster.create(job())
    cluster.eventually(has_status(work, active=0))
    return work


def in_a_thread(act):
    (thread := threading.Thread(target=act)).start()
    thread.join()


def test_sound(work):
    pass


def test_claim_whose_text_is_not_unicode(cluster, work):
    cluster.eventually(satisfies(work, "has read caf\udce9", lambda _: False), within=0.05)


def test_claim_in_a_thread(cluster, work):
    in_a_thread(lambda: cluster.eventually(has_pod(work), within=0.05))


def test_assertion_in_a_thread(work):
    def act():
        assert work.name == "another"

    in_a_thread(act)


def test_claim_under_finally(cluster, work):
    try:
        cluster.eventually(has_pod(work), within=0.05)
    finally:
        return  # noqa: B012


def test_crash_in_teardown(cluster, work):
    operator = cluster.session.lease.backend.operator("main", "stand-in")
    cluster.kube.on_request = lambda verb, _: verb == "delete" and operator.kill()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(timeouts, "TEARDOWN", 0.05)


def test_blocked_teardown(impatient, work):
    work.patch({"metadata": {"finalizers": ["example.com/for-ever"]}})


@pytest.fixture
def owing(monkeypatch):
    monkeypatch.setitem(registry.of(Invariant), "owing", Owing)
    monkeypatch.setattr(timeouts, "CLAIM", 0.05)
    monkeypatch.setattr(grace.Clock.past, "__defaults__", (0.05,))
    monkeypatch.setattr(rest, "GRACE", 0.05)


def test_obligation_in_teardown(owing, impatient, cluster):
    work = cluster.create(job() | {"metadata": {"finalizers": ["example.com/for-ever"]}})
    cluster.kube.on_request = lambda verb, _: verb == "delete" and cluster.kube.patch(work.ref, {"spec": {"owed": 1}})


def test_clean_up_error(cluster, work):
    def release():
        raise SetupError("the node would not go")

    cluster.session.held.callback(release)


@pytest.fixture
def claims_afterwards(cluster, work):
    yield
    cluster.eventually(has_pod(work), within=0.05)


def test_claim_in_a_fixtures_teardown(claims_afterwards):
    pass


@pytest.fixture
def raises_afterwards(work):
    yield
    raise OSError("it would not close")


def test_error_in_a_fixtures_teardown(raises_afterwards):
    pass
