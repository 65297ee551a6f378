"""Stopping a queue, and deactivating one Workload."""

from abeyance import (
    admitted,
    core,
    deactivated,
    evicted,
    extended,
    gate,
    has_condition,
    has_pod,
    job,
    reserved,
    running,
    sentinel,
    suspended,
)


@core
@gate
def test_held_cluster_queue_admits_nothing_new(cluster, kueue):
    """Hold lets running jobs go on and admits no others until it is lifted."""
    queue = kueue.queue(cpu="200m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "Hold"}})
    cluster.eventually(has_condition(queue.cluster_queue, "Active", False, reason="Stopped"))
    second = cluster.create(job(queue))
    cluster.never(evicted(first) | reserved(second), until=sentinel())

    queue.cluster_queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.eventually(running(first) & running(second))


@extended
def test_drained_cluster_queue_evicts_its_jobs(cluster, kueue):
    """HoldAndDrain stops a ClusterQueue's running jobs, and they run again when it is lifted."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job(queue))
    cluster.eventually(running(work))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "HoldAndDrain"}})
    cluster.eventually(evicted(work, "ClusterQueueStopped") & ~reserved(work) & ~has_pod(work))

    queue.cluster_queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.eventually(running(work))


@extended
def test_drained_local_queue_spares_its_neighbour(cluster, kueue):
    """HoldAndDrain on a LocalQueue stops its own jobs, and not those of another LocalQueue of the ClusterQueue."""
    queue = kueue.queue(cpu="200m")
    neighbour = kueue.local_queue(queue.cluster_queue)
    work, other = cluster.create(job(queue)), cluster.create(job(neighbour))
    cluster.eventually(running(work) & running(other))

    queue.patch({"spec": {"stopPolicy": "HoldAndDrain"}})
    cluster.eventually(evicted(work, "LocalQueueStopped") & ~has_pod(work))
    cluster.never(has_pod(work) | evicted(other), until=sentinel())


@core
def test_deactivated_workload_stays_out_until_reactivated(cluster, kueue):
    """Setting `active: false` stops a running job, which is not queued again until it is set back."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(work))

    work.workload().patch({"spec": {"active": False}})
    cluster.eventually(evicted(work, "Deactivated") & ~reserved(work) & ~has_pod(work))
    cluster.never(reserved(work) | has_pod(work), until=sentinel())

    work.workload().patch({"spec": {"active": True}})
    cluster.eventually(running(work))


@extended
@gate
def test_job_is_deactivated_after_its_maximum_time(cluster, kueue):
    """A job that outlasts its maximum execution time is deactivated and stopped."""
    work = cluster.create(job(kueue.queue(cpu="100m"), labels={"kueue.x-k8s.io/max-exec-time-seconds": "2"}))
    cluster.eventually(admitted(work))
    cluster.eventually(deactivated(work) & evicted(work) & suspended(work) & ~has_pod(work))
