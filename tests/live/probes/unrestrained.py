"""Each witness with its restraint removed: the forbidden thing must come first."""

import pytest

from abeyance import admitted, declined, evicted, finished, has_pod, job, pending, running, sentinel

pytestmark = pytest.mark.parametrize("attempt", range(3))


def test_new_job(cluster, kueue, attempt):
    work = cluster.create(job(kueue.queue(cpu=1)))
    cluster.never(has_pod(work), until=declined(work))


@pytest.mark.parametrize("witness", [declined, lambda _: sentinel()], ids=["declined", "sentinel"])
def test_quota_raised(cluster, kueue, witness, attempt):
    queue = kueue.queue(cpu=0)
    work = cluster.create(job(queue))
    cluster.eventually(pending(work))
    kueue.set_quota(queue, cpu=1)
    cluster.never(has_pod(work), until=witness(work))


def test_quota_freed(cluster, kueue, attempt):
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))
    first.succeed()
    cluster.eventually(finished(first))
    cluster.never(admitted(second), until=declined(second))


def test_preemption_allowed(cluster, kueue, attempt):
    urgent, queue = kueue.priority(10), kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerPriority"})
    victim = cluster.create(job(queue))
    cluster.eventually(running(victim))
    cluster.never(evicted(victim), until=declined(cluster.create(job(queue, priority=urgent))))
