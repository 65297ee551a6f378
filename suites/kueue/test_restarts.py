"""Kueue is killed and started again with work in flight."""

from abeyance import alone, declined, extended, has_workload, job, pending, reserved, running

pytestmark = [extended, alone]


def test_restart_keeps_reservations_and_the_queue(cluster, kueue):
    """After a restart the running job runs on, and the waiting job waits until that one has finished."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))

    kueue.operator.restart()
    cluster.never(~running(first) | reserved(second), until=declined(second))

    first.succeed()
    cluster.eventually(running(second))


def test_quota_freed_while_kueue_is_down_is_reused(cluster, kueue):
    """Kueue finds on its return that a job was deleted, and gives the quota to the next."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))

    with kueue.operator.killed():
        first.delete()
    cluster.eventually(~has_workload(first) & running(second))
