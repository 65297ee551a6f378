"""Kueue's metrics say what is so."""

import pytest

from abeyance import (
    Kueue,
    Quota,
    account_token,
    admitted,
    agree,
    core,
    extended,
    gate,
    gone,
    has_condition,
    has_workload,
    job,
    pending,
    relies_on,
    reserved,
    timeouts,
    with_views,
)

pytestmark = with_views

of_local_queues = relies_on(
    Kueue,
    featureGates={"LocalQueueMetrics": True},
    metrics={"localQueueMetrics": {"enable": True, "localQueueSelector": None}},
)
of_cohorts = relies_on(Kueue, featureGates={"MetricsForCohorts": True})


@core
@of_local_queues
def test_metrics_need_the_readers_role(cluster, kueue, metrics):
    """A scrape is refused without a token, and with that of an account that lacks the role for reading metrics."""
    kueue.queue(cpu=1)
    metrics.refuses(401)
    metrics.refuses(403, token=account_token(cluster))
    agree(metrics.resources)


@core
@gate
@of_local_queues
@of_cohorts
def test_gauges_follow_a_busy_system(busy, metrics):
    """Quota, usage and the numbers of pending, admitted and finished Workloads are right after every change."""
    for _ in busy.changes():
        agree(metrics.workloads, metrics.resources, metrics.cohort_workloads)


@core
@of_local_queues
def test_counters_follow_a_busy_system(busy, metrics):
    """Each reservation, admission, eviction, preemption and finish counts once, and for the right queue."""
    for _ in busy.changes():
        agree(metrics.counters)


@extended
@of_local_queues
def test_wait_histograms_measure_the_wait(cluster, kueue, metrics):
    """A job that waits for quota, and then for a check, adds each wait to its histogram, in seconds."""
    check = kueue.check()
    queue = kueue.queue(cpu=0, checks=[check])
    work = cluster.create(job(queue))
    cluster.eventually(pending(work))
    work.workload().await_older()
    kueue.set_quota(queue, cpu=1)
    cluster.eventually(reserved(work))
    agree(metrics.waits, metrics.workloads, metrics.resources)

    kueue.answer(check, work, "Ready")
    cluster.eventually(admitted(work))
    agree(metrics.waits, metrics.workloads, metrics.resources)


@extended
@gate
@of_cohorts
def test_cohort_gauges_sum_the_subtree(cluster, kueue, metrics):
    """A cohort's quota and reservations include those of everything below it, in the resource's own unit."""
    root = kueue.cohort(cpu=4, name="root")
    queue = kueue.queue(cpu=2, cohort=kueue.cohort(name="branch", parent=root))
    cluster.eventually(admitted(cluster.create(job(queue))))
    agree(metrics.cohort_workloads)
    agree(metrics.cohort_resources, within=timeouts.PROMPT)


@extended
def test_limit_gauges_show_what_is_set(kueue, metrics):
    """Borrowing and lending limits are shown as they are set, and follow a change."""
    queue = kueue.queue(cpu=Quota(2, borrow=0, lend="1500m"), cohort=kueue.cohort())
    agree(metrics.limits)

    kueue.set_quota(queue, cpu=Quota(2, borrow=3, lend=0))
    agree(metrics.limits)


@extended
@pytest.mark.parametrize("quota", [Quota(2, lend=1), Quota(2, borrow=1)], ids=["borrowing", "lending"])
@of_local_queues
def test_unset_limit_is_shown_as_infinite(kueue, metrics, quota):
    """A limit that is not set is shown as infinite, since zero would mean the opposite."""
    kueue.queue(cpu=quota, cohort=kueue.cohort())
    agree(metrics.resources)
    agree(metrics.limits, within=timeouts.PROMPT)


@extended
@of_local_queues
def test_status_gauge_shows_a_stopped_queue(cluster, kueue, metrics):
    """A ClusterQueue is shown as active only while it is not stopped, and its waiting job counts throughout."""
    queue = kueue.queue(cpu=0)
    cluster.eventually(pending(cluster.create(job(queue))))
    for policy in ("Hold", "None"):
        queue.cluster_queue.patch({"spec": {"stopPolicy": policy}})
        cluster.eventually(has_condition(queue.cluster_queue, "Active", policy == "None"))
        agree(metrics.workloads)


@core
@of_local_queues
def test_series_go_with_their_queue(cluster, kueue, metrics):
    """A deleted queue leaves no series behind, and its neighbour keeps its own."""
    doomed, _ = kueue.queue(cpu=1, name="doomed"), kueue.queue(cpu=1, name="kept")
    work = cluster.create(job(doomed))
    cluster.eventually(admitted(work))
    agree(metrics.series, metrics.counters)

    work.delete()
    cluster.eventually(~has_workload(work))
    for each in (doomed, doomed.cluster_queue):
        each.delete()
        cluster.eventually(gone(each))
    agree(metrics.series)
