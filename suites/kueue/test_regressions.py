"""Bugs that releases of Kueue have had. Each scenario states the right behaviour: see fixtures/known-defects."""

from abeyance import (
    OLD_API,
    admitted,
    declined,
    extended,
    gate,
    has_status,
    has_workload,
    job,
    reserved,
    running,
    timeouts,
    workload,
)

pytestmark = extended


@gate
def test_requests_that_overflow_are_not_admitted(cluster, kueue):
    """A Workload whose pod sets add up to more than a 64-bit integer holds does not fit a quota of one CPU."""
    huge = cluster.create(workload(kueue.queue(cpu=1), "1", f"{2**63 - 1}m"))
    cluster.never(reserved(huge), until=declined(huge))


def test_terminating_cluster_queue_keeps_counting(cluster, kueue):
    """A deleted ClusterQueue that a running job keeps alive still reports how many jobs wait in it."""
    queue = kueue.queue(cpu="100m")
    cluster.eventually(running(cluster.create(job(queue))))
    waiting = [cluster.create(job(queue)) for _ in range(2)]
    cluster.eventually(has_status(queue.cluster_queue, admittedWorkloads=1, pendingWorkloads=2))

    queue.cluster_queue.delete()
    for each in waiting:
        each.delete()
    cluster.eventually(~has_workload(waiting[0]) & ~has_workload(waiting[1]))
    cluster.eventually(has_status(queue.cluster_queue, pendingWorkloads=0), within=timeouts.PROMPT)


@gate
def test_admitted_workload_can_be_finished_through_v1beta1(cluster, kueue):
    """A v1beta1 client can finish an admitted Workload that has no priority class, which frees its quota."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(workload(queue))
    cluster.eventually(admitted(work))

    now = work.read()["metadata"]["creationTimestamp"]
    done = {"type": "Finished", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": now}
    work.patch([{"op": "add", "path": "/status/conditions/-", "value": done}], status=True, api_version=OLD_API)
    cluster.eventually(admitted(cluster.create(workload(queue))))
