"""Kueue is upgraded with work in flight. An upgrade needs new clusters, so one scenario has jobs in every state."""

from dataclasses import replace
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
    reserved,
    running,
    sentinel,
    suspended,
    upgrade,
)

pytestmark = [core, environment(BeforeUpgrade((Kueue(),)))]


def test_upgrade_keeps_running_waiting_and_suspended_jobs(cluster, kueue):
    """Through an upgrade nothing running restarts, nothing held starts and nothing is lost. Then all go on."""
    queue, check = kueue.queue(cpu="200m"), kueue.check()
    stopped = cluster.create(job(queue, name="deactivated"))
    cluster.eventually(running(stopped))
    stopped.workload().patch({"spec": {"active": False}})
    cluster.eventually(suspended(stopped) & ~reserved(stopped) & ~has_pod(stopped))
    runs, plain = cluster.create(job(queue, name="running")), cluster.create(pod(queue, name="plain"))
    cluster.eventually(running(runs) & running(plain))
    waits, gated = cluster.create(job(queue, name="waiting")), cluster.create(pod(queue, name="gated"))
    unchecked = cluster.create(job(kueue.queue(cpu="100m", checks=[check]), name="unchecked"))
    cluster.eventually(pending(waits) & pending(gated) & reserved(unchecked))

    restarts = [gone(runs.pods()[0]), ~running(runs, 1), ~running(plain), evicted(runs), evicted(plain)]
    starts = [admitted(each) | has_pod(each) for each in (waits, gated, stopped, unchecked)]
    losses = [gone(each) | gone(each.workload()) for each in (runs, plain, waits, gated, stopped, unchecked)]
    harm = reduce(or_, [*restarts, *starts, *losses, ~reserved(unchecked)])
    upgrade(cluster)
    cluster.never(replace(harm, text="a running job restarts, a held one starts, or one is lost"), until=sentinel())

    kueue.answer(check, unchecked, "Ready")
    runs.succeed()
    plain.succeed()
    cluster.eventually(finished(runs) & finished(plain) & running(waits) & running(gated) & running(unchecked))
    stopped.workload().patch({"spec": {"active": True}})
    waits.succeed()
    cluster.eventually(running(stopped))
