"""Scenarios during which something happens to the harness itself. Each is chosen by its name."""

import contextlib
import os
import signal
import socket
from pathlib import Path

import pytest

from abeyance import alone, has_pod, hold, job, running, sentinel, unsuspending
from abeyance.backends import ports
from abeyance.waiting import poll


def test_worker_dies(cluster, kueue):
    cluster.create(job(kueue.queue(cpu=1)))
    os.kill(os.getpid(), signal.SIGKILL)


def test_bystander(cluster, kueue):
    cluster.eventually(running(cluster.create(job(kueue.queue(cpu=1)))))


@alone
def test_api_server_restarts_inside_a_false_never(cluster, kueue):
    queue = kueue.queue(cpu=0)
    work = cluster.create(job(queue))
    server = cluster.session.lease.backend.operator("main", "kube-apiserver")
    server.kill()
    server.start()
    poll("the API server", lambda: cluster.kube.text("/readyz"))
    kueue.set_quota(queue, cpu=1)
    cluster.never(has_pod(work), until=sentinel())


def test_disk_fills(cluster, kueue):
    queue = kueue.queue(cpu=1)
    with contextlib.suppress(OSError), (cluster.session.recording.path.parent / "filler").open("wb", 0) as filler:
        for _ in range(10_000):
            filler.write(bytes(4096))
    cluster.eventually(running(cluster.create(job(queue))))


@pytest.fixture
def squatter(monkeypatch):
    """Takes the API server's port just after it has been found free."""
    reserve = ports.reserve

    def taken(folder, purpose):
        port = reserve(folder, purpose)
        if purpose == "api" and not listener.getsockname()[1]:
            listener.bind(("127.0.0.1", port))
        return port

    with socket.socket() as listener:
        monkeypatch.setattr(ports, "reserve", taken)
        yield


def test_port_is_taken(squatter, cluster, kueue):
    cluster.eventually(running(cluster.create(job(kueue.queue(cpu=1)))))


def test_killed_under_a_hold(cluster, kueue):
    with hold(cluster, unsuspending("Job")) as held:
        cluster.create(job(kueue.queue(cpu=1)))
        held.await_refusal()
        Path("namespace").write_text(cluster.namespace)
        os.kill(os.getpid(), signal.SIGKILL)


@alone
def test_killed_alone(cluster, kueue):
    with kueue.operator.paused():
        os.kill(os.getpid(), signal.SIGKILL)
