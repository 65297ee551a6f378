"""Behaviour that generated programs have found broken."""

from abeyance import admitted, declined, extended, gone, job, reserved, running, sentinel, timeouts

pytestmark = extended


def test_job_of_a_deleted_local_queue_hands_its_quota_on(cluster, kueue):
    """A waiting job gets the quota of one that ends, although that one's LocalQueue has been deleted."""
    queue = kueue.queue(cpu="100m")
    doomed = kueue.local_queue(queue.cluster_queue)
    first = cluster.create(job(doomed))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.never(reserved(second), until=declined(second))
    doomed.delete()
    cluster.eventually(gone(doomed))
    cluster.never(reserved(second), until=sentinel())

    first.succeed()
    cluster.eventually(admitted(second), within=timeouts.PROMPT)
