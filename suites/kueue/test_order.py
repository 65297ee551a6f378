"""The order in which waiting jobs are admitted.

Rivals gather in a held queue, so that Kueue has them all in view when it first chooses.
"""

from abeyance import admitted, core, dig, extended, gate, has_workload, job, pending, reserved, running, sentinel


@core
@gate
def test_higher_priority_is_admitted_first(cluster, kueue):
    """A job of a higher WorkloadPriorityClass goes ahead of an older one."""
    queue, urgent = kueue.queue(cpu="100m", stopPolicy="Hold", active=False), kueue.priority(100)
    low = cluster.create(job(queue))
    low.workload().await_older()
    high = cluster.create(job(queue, priority=urgent))
    cluster.eventually(pending(low) & pending(high))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.never(reserved(low), until=running(high))


@core
@gate
def test_equal_priorities_go_oldest_first(cluster, kueue):
    """Of two jobs of one priority, the older is admitted first."""
    queue = kueue.queue(cpu="100m", stopPolicy="Hold", active=False)
    older = cluster.create(job(queue, name="z-older"))
    older.workload().await_older()
    newer = cluster.create(job(queue, name="a-newer"))
    cluster.eventually(pending(older) & pending(newer))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.never(reserved(newer), until=running(older))


@extended
def test_relabelled_job_moves_up_the_queue(cluster, kueue):
    """Changing a waiting job's priority class changes its place."""
    queue = kueue.queue(cpu="100m", stopPolicy="Hold", active=False)
    low, middle, high = kueue.priority(1), kueue.priority(2), kueue.priority(3)
    work = cluster.create(job(queue, priority=low))
    cluster.eventually(pending(work))

    work.patch({"metadata": {"labels": {"kueue.x-k8s.io/priority-class": high.name}}})
    cluster.eventually(has_workload(work, "of priority 3", lambda obj: dig(obj, "spec", "priority") == 3))
    # Kueue reads Workloads in order, so its word on the rival shows that it has seen the change.
    rival = cluster.create(job(queue, priority=middle))
    cluster.eventually(pending(rival))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.never(reserved(rival), until=running(work))


@core
@gate
def test_best_effort_lets_a_small_job_pass(cluster, kueue):
    """By default, a job that fits passes one ahead of it that does not."""
    queue = kueue.queue(cpu="100m")
    large = cluster.create(job(queue, cpu="200m", priority=kueue.priority(100)))
    cluster.eventually(pending(large))

    small = cluster.create(job(queue))
    cluster.eventually(running(small) & pending(large))


@core
@gate
def test_strict_fifo_head_blocks_those_behind(cluster, kueue):
    """Under StrictFIFO, a job that fits waits for as long as an older one that does not."""
    queue = kueue.queue(cpu="200m", queueingStrategy="StrictFIFO")
    cluster.eventually(admitted(cluster.create(job(queue))))
    large = cluster.create(job(queue, cpu="200m"))
    large.workload().await_older()
    small = cluster.create(job(queue))
    cluster.never(reserved(small), until=sentinel())

    large.delete()
    cluster.eventually(running(small))
