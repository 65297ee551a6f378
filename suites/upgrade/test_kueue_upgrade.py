"""Kueue is upgraded with work in flight. Each scenario needs new clusters, so each carries several jobs."""

from functools import reduce
from operator import or_

from abeyance import (
    BeforeUpgrade,
    Kueue,
    admitted,
    core,
    environment,
    evicted,
    finished,
    gone,
    has_pod,
    job,
    pending,
    pod,
    preempted,
    reserved,
    running,
    sentinel,
    suspended,
    upgrade,
)

pytestmark = [core, environment(BeforeUpgrade((Kueue(),)))]


def test_upgrade_keeps_running_waiting_and_suspended_jobs(cluster, kueue):
    """Through an upgrade nothing running restarts, nothing held starts and nothing is lost. Then all go on."""
    queue = kueue.queue(cpu="200m")
    stopped = cluster.create(job(queue))
    cluster.eventually(running(stopped))
    stopped.workload().patch({"spec": {"active": False}})
    cluster.eventually(suspended(stopped) & ~reserved(stopped) & ~has_pod(stopped))
    runs, plain = cluster.create(job(queue)), cluster.create(pod(queue))
    cluster.eventually(running(runs) & running(plain))
    waits, gated = cluster.create(job(queue)), cluster.create(pod(queue))
    cluster.eventually(pending(waits) & pending(gated))

    restarted = gone(runs.pods()[0]) | ~running(runs, 1) | ~running(plain) | evicted(runs) | evicted(plain)
    started = has_pod(waits) | has_pod(gated) | has_pod(stopped) | reserved(stopped)
    lost = reduce(or_, (gone(each) | gone(each.workload()) for each in (runs, plain, waits, gated, stopped)))
    upgrade(cluster)
    cluster.never(restarted | started | lost, until=sentinel())

    runs.succeed()
    plain.succeed()
    cluster.eventually(finished(runs) & finished(plain) & running(waits) & running(gated))
    stopped.workload().patch({"spec": {"active": True}})
    waits.succeed()
    cluster.eventually(running(stopped))


def test_upgrade_keeps_preempted_and_half_admitted_jobs(cluster, kueue):
    """A preempted job and one that awaits its check stay held through an upgrade, and the new Kueue starts both."""
    queue, check = kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerPriority"}), kueue.check()
    low = cluster.create(job(queue))
    cluster.eventually(running(low))
    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(preempted(low))
    unchecked = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    cluster.eventually(running(high) & ~reserved(low) & ~has_pod(low) & reserved(unchecked))

    upgrade(cluster)
    cluster.never(~running(high) | reserved(low) | ~reserved(unchecked) | admitted(unchecked), until=sentinel())

    kueue.answer(check, unchecked, "Ready")
    high.succeed()
    cluster.eventually(running(low) & running(unchecked))
