"""An evaluation that loses its quota stops, and comes back."""

from abeyance import (
    WITH_JOB_MANAGER,
    blocked_by,
    core,
    environment,
    evaluation_sentinel,
    extended,
    failed,
    gate,
    has_pod,
    hold,
    lm_eval_job,
    preempted,
    reports_started,
    reports_suspended,
    running,
    suspended,
    timeouts,
    unsuspending,
    updating_status,
)

pytestmark = [environment(WITH_JOB_MANAGER), blocked_by("T3", "T4")]

LOWER_GIVES_WAY = {"withinClusterQueue": "LowerPriority"}


def started(cluster, queue, **options):
    job = cluster.create(lm_eval_job(queue, **options))
    cluster.eventually(running(job) & reports_started(job))
    return job


@core
@gate
def test_evaluation_is_paused_and_resumed_through_its_workload(cluster, kueue):
    """Each deactivation of its Workload suspends an evaluation, and each activation gives it a new pod."""
    job = started(cluster, kueue.queue(cpu="100m"))
    for _ in range(2):
        job.workload().patch({"spec": {"active": False}})
        cluster.eventually(reports_suspended(job) & ~has_pod(job))

        job.workload().patch({"spec": {"active": True}})
        cluster.eventually(running(job) & reports_started(job))


@core
def test_preempted_evaluation_stops_and_returns(cluster, kueue):
    """A preempted evaluation is Suspended and loses its pod, and runs again when the other has ended."""
    queue = kueue.queue(cpu="100m", preemption=LOWER_GIVES_WAY)
    low = started(cluster, queue, priority=kueue.priority(1))

    high = cluster.create(lm_eval_job(queue, priority=kueue.priority(2)))
    cluster.eventually(preempted(low))
    cluster.eventually(reports_suspended(low) & ~has_pod(low) & running(high))

    high.fail()
    cluster.eventually(running(low) & reports_started(low))


@extended
def test_preempted_evaluation_keeps_its_quota_until_its_pod_stops(cluster, kueue, trustyai):
    """The preemptor starts no pod while the victim's is still stopping."""
    queue = kueue.queue(cpu="100m", preemption=LOWER_GIVES_WAY)
    low = started(cluster, queue, priority=kueue.priority(1))

    with trustyai.slow_to_stop(low) as stopping:
        high = cluster.create(lm_eval_job(queue, priority=kueue.priority(2)))
        stopping.await_refusal()
        cluster.never(has_pod(low) & has_pod(high), until=evaluation_sentinel())
    cluster.eventually(running(high))


@extended
def test_readmitted_evaluation_survives_a_refused_status_write(cluster, kueue):
    """An evaluation that runs again says so, though the first write of "Scheduled" was refused."""
    job = started(cluster, kueue.queue(cpu="100m"))
    job.workload().patch({"spec": {"active": False}})
    cluster.eventually(reports_suspended(job) & ~has_pod(job))

    with hold(cluster, updating_status("LMEvalJob", state="Scheduled")):
        job.workload().patch({"spec": {"active": True}})
        cluster.eventually(running(job))
    cluster.eventually(reports_started(job), within=timeouts.PROMPT)


@extended
def test_suspending_an_admitted_evaluation_does_not_fail_it(cluster, kueue):
    """`suspend` on an admitted evaluation is undone, and it goes on, even if it was never reported Suspended."""
    job = started(cluster, kueue.queue(cpu="100m"))

    with hold(cluster, updating_status("LMEvalJob", state="Suspended")) as reporting:
        with hold(cluster, unsuspending("LMEvalJob")):
            job.suspend()
            reporting.await_refusal()
        cluster.eventually(~suspended(job))
    cluster.never(failed(job), until=evaluation_sentinel())
