"""Writes that Kueue refuses."""

from abeyance import Quota, admitted, cluster_queue, core, extended, job, running, workload


@core
def test_running_job_cannot_change_queue(cluster, kueue):
    """A job's queue label is fixed while it runs."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(work))
    with cluster.refuses("queue-name.*immutable"):
        work.patch({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "another"}}})


@extended
def test_lending_more_than_nominal_quota_is_refused(cluster, kueue):
    """A ClusterQueue's lendingLimit cannot exceed its nominal quota."""
    greedy = cluster_queue({kueue.default_flavor: {"cpu": Quota(1, lend=2)}}, cohort=kueue.cohort())
    with cluster.refuses("lendingLimit.*less than or equal to the nominalQuota"):
        cluster.create(greedy)


@extended
def test_reserved_workload_cannot_be_resized(cluster, kueue):
    """A Workload's pod sets are fixed while it holds quota."""
    work = cluster.create(workload(kueue.queue(cpu="100m")))
    cluster.eventually(admitted(work))
    with cluster.refuses("podSets.*immutable"):
        work.patch([{"op": "replace", "path": "/spec/podSets/0/count", "value": 2}])
