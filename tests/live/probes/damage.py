"""Scenarios that leave the clusters unfit, each followed by one that needs them."""

import pytest

from abeyance import admitted, alone, job, running, timeouts

pytestmark = alone


def test_operator_crashes(cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=0)))
    cluster.session.lease.backend.operator("main", "kueue").kill()
    cluster.eventually(admitted(work))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(timeouts, "TEARDOWN", 1)


def test_teardown_is_blocked(impatient, cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=1)))
    cluster.eventually(running(work))
    work.patch({"metadata": {"finalizers": ["example.com/for-ever"]}})


def test_api_server_dies(cluster, kueue):
    work = cluster.create(job(kueue.queue(cpu=0)))
    cluster.session.lease.backend.operator("main", "kube-apiserver").kill()
    cluster.eventually(admitted(work))


def test_afterwards(cluster, kueue):
    cluster.eventually(running(cluster.create(job(kueue.queue(cpu=1)))))
