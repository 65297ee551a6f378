"""Pods that are queued by themselves, or as a group."""

from abeyance import (
    core,
    declined,
    evicted,
    extended,
    failed,
    finished,
    gate,
    gone,
    has_pod,
    job,
    pod,
    running,
    sentinel,
)


@core
@gate
def test_plain_pod_is_gated_until_admitted(cluster, kueue):
    """A queued pod keeps its scheduling gate until there is quota, and its Workload finishes with it."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(pod(queue))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(running(work))
    work.succeed()
    cluster.eventually(finished(work))


@extended
def test_preempted_plain_pod_is_deleted(cluster, kueue):
    """A pod cannot be suspended, so preemption deletes it."""
    queue = kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerPriority"})
    low = cluster.create(pod(queue))
    cluster.eventually(running(low))

    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(gone(low) & running(high))


@extended
def test_pod_group_waits_for_its_last_member(cluster, kueue):
    """No pod of a group starts until all of them exist, and the group finishes when all have succeeded."""
    queue = kueue.queue(cpu="200m")
    first = cluster.create(pod(queue, group=("pair", 2)))
    cluster.never(has_pod(first), until=sentinel())

    second = cluster.create(pod(queue, group=("pair", 2)))
    cluster.eventually(running(first) & running(second))

    first.succeed()
    second.succeed()
    cluster.eventually(finished(first))


@extended
def test_failed_group_member_can_be_replaced(cluster, kueue):
    """A new pod takes a failed member's place, on the quota that the group already holds."""
    queue = kueue.queue(cpu="200m")
    first, second = (cluster.create(pod(queue, group=("pair", 2))) for _ in range(2))
    cluster.eventually(running(first) & running(second))
    second.fail()
    cluster.eventually(failed(second))

    replacement = cluster.create(pod(queue, group=("pair", 2)))
    cluster.never(evicted(first), until=running(first) & running(replacement))

    first.succeed()
    replacement.succeed()
    cluster.eventually(finished(first))
