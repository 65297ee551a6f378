"""Kueue is upgraded with work in flight. An upgrade needs new clusters, so one scenario has jobs in every state.

It has plain pods, and a job that awaits a check, where Kueue's settings allow them both before and after.
"""

from dataclasses import replace
from functools import reduce
from operator import and_, or_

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
    kueue_object,
    pending,
    pod,
    reserved,
    running,
    sentinel,
    suspended,
    upgrade,
)

pytestmark = [core, environment(BeforeUpgrade((Kueue(),)))]


def every(condition, jobs):
    return reduce(and_, map(condition, jobs))


def test_upgrade_keeps_running_waiting_and_suspended_jobs(cluster, kueue):
    """Through an upgrade nothing running restarts, nothing held starts and nothing is lost. Then all go on."""
    builders = [job, *([pod] if cluster.allows(pod("any")) else [])]
    queue = kueue.queue(cpu=f"{len(builders)}00m")
    stopped = cluster.create(job(queue, name="deactivated"))
    cluster.eventually(running(stopped))
    stopped.workload().patch({"spec": {"active": False}})
    cluster.eventually(suspended(stopped) & ~reserved(stopped) & ~has_pod(stopped))
    runs = [cluster.create(build(queue, name=f"running-{build.__name__}")) for build in builders]
    cluster.eventually(every(running, runs))
    waits = [cluster.create(build(queue, name=f"waiting-{build.__name__}")) for build in builders]
    checks = [kueue.check()] if cluster.allows(kueue_object("AdmissionCheck")) else []
    unchecked = [cluster.create(job(kueue.queue(cpu="100m", checks=checks), name="unchecked")) for _ in checks]
    cluster.eventually(reduce(and_, map(reserved, unchecked), every(pending, waits)))

    restarts = [gone(runs[0].pods()[0]), *(~running(each, 1) | evicted(each) for each in runs)]
    starts = [admitted(each) | has_pod(each) for each in (*waits, stopped, *unchecked)]
    losses = [gone(each) | gone(each.workload()) for each in (*runs, *waits, stopped, *unchecked)]
    harm = reduce(or_, [*restarts, *starts, *losses, *(~reserved(each) for each in unchecked)])
    upgrade(cluster)
    cluster.never(replace(harm, text="a running job restarts, a held one starts, or one is lost"), until=sentinel())

    for check, work in zip(checks, unchecked, strict=True):
        kueue.answer(check, work, "Ready")
    for each in runs:
        each.succeed()
    cluster.eventually(every(finished, runs) & every(running, [*waits, *unchecked]))
    stopped.workload().patch({"spec": {"active": True}})
    waits[0].succeed()
    cluster.eventually(running(stopped))
