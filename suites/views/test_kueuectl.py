"""kueuectl says what is so, and does what it is told."""

import pytest

from abeyance import (
    agree,
    core,
    dig,
    evicted,
    extended,
    gate,
    has_condition,
    has_pod,
    job,
    pending,
    running,
    satisfies,
    sentinel,
    suspended,
    timeouts,
    with_views,
    workload,
)

pytestmark = with_views


@core
@gate
def test_lists_follow_a_busy_system(busy, kueuectl):
    """The tables of flavors, queues and Workloads are right after every change."""
    agree(kueuectl.list("ResourceFlavor"))
    for _ in busy.changes():
        agree(kueuectl.list("ClusterQueue"), kueuectl.list("LocalQueue"), kueuectl.list("Workload"))


@extended
def test_workload_without_a_queue_is_listed(cluster, kueue, kueuectl):
    """A Workload that names no queue is listed beside the others."""
    queue = kueue.queue(cpu=0)
    cluster.eventually(pending(cluster.create(job(queue))))
    agree(kueuectl.list("Workload"))

    cluster.create(workload(queue, queueName=None))
    agree(kueuectl.list("Workload"), within=timeouts.PROMPT)


@extended
def test_describe_and_list_pods(cluster, kueue, kueuectl):
    """`describe` gives a queue's numbers, and `list pods` gives a job's pods and no other's."""
    queue = kueue.queue(cpu="300m", cohort=kueue.cohort())
    pair, single = cluster.create(job(queue, pods=2)), cluster.create(job(queue))
    cluster.eventually(running(pair, 2) & running(single))
    cluster.eventually(pending(cluster.create(job(queue))))
    agree(kueuectl.describe(queue.cluster_queue), kueuectl.describe(queue), kueuectl.pods(pair))


@core
@pytest.mark.parametrize("kind", ["ClusterQueue", "LocalQueue", "Workload"])
def test_stop_and_resume(cluster, kueue, kueuectl, kind):
    """`stop` takes a running job's pods away, and it has none until `resume`."""
    queue = kueue.queue(cpu=1)
    work = cluster.create(job(queue))
    cluster.eventually(running(work))
    target = {"ClusterQueue": queue.cluster_queue, "LocalQueue": queue, "Workload": work.workload()}[kind]

    kueuectl.run("stop", target)
    cluster.eventually(evicted(work) & suspended(work) & ~has_pod(work))
    cluster.never(has_pod(work), until=sentinel())

    kueuectl.run("resume", target)
    cluster.eventually(running(work))


@extended
def test_stop_can_keep_what_is_running(cluster, kueue, kueuectl):
    """With --keep-already-running, a stopped ClusterQueue starts nothing and evicts nothing, and is listed so."""
    queue = kueue.queue(cpu=1)
    early = cluster.create(job(queue))
    cluster.eventually(running(early))

    kueuectl.run("stop", queue.cluster_queue, "--keep-already-running")
    cluster.eventually(has_condition(queue.cluster_queue, "Active", False) & ~evicted(early))
    late = cluster.create(job(queue))
    cluster.never(evicted(early) | has_pod(late), until=sentinel())
    agree(kueuectl.list("ClusterQueue"))


@core
@pytest.mark.parametrize("kind", ["ClusterQueue", "LocalQueue"])
@gate
def test_dry_run_stops_nothing(cluster, kueue, kueuectl, kind):
    """After `stop --dry-run`, on the client or on the server, the queue is as it was and still starts jobs."""
    queue = kueue.queue(cpu=1)
    target = queue if kind == "LocalQueue" else queue.cluster_queue
    stopped = satisfies(target, "is stopped", lambda obj: dig(obj, "spec", "stopPolicy", default="None") != "None")

    for where in ("client", "server"):
        kueuectl.run("stop", target, f"--dry-run={where}")
    cluster.never(stopped, until=running(cluster.create(job(queue))))
