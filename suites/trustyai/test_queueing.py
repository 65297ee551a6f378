"""Under the job manager, an evaluation waits for quota like any other job."""

from abeyance import (
    WITH_JOB_MANAGER,
    admitted,
    alone,
    blocked_by,
    core,
    environment,
    evaluation_sentinel,
    extended,
    failed,
    finished,
    gate,
    gone,
    has_pod,
    has_workload,
    hold,
    job,
    lm_eval_job,
    pending,
    reports_started,
    reports_suspended,
    running,
    suspended,
    suspending_evaluation,
    timeouts,
    updating_status,
)

pytestmark = [environment(WITH_JOB_MANAGER), blocked_by("T3", "T4")]


@core
@gate
def test_evaluation_that_fits_is_admitted_and_runs(cluster, kueue):
    """An evaluation within quota keeps the Workload that was made for it, is admitted, and runs."""
    work = cluster.create(lm_eval_job(kueue.queue(cpu="100m")))
    cluster.eventually(has_workload(work))
    cluster.never(gone(work.workload()), until=admitted(work) & running(work))


@core
@gate
def test_evaluation_without_quota_starts_no_pod(cluster, kueue):
    """An evaluation is Suspended and has no pod until its queue has quota for it."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(lm_eval_job(queue))
    cluster.eventually(reports_suspended(work) & pending(work, "quota"))
    cluster.never(has_pod(work), until=evaluation_sentinel())

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(running(work))


@core
def test_five_evaluations_on_quota_for_three_run_by_priority(cluster, kueue):
    """Of five waiting evaluations the three highest run, and each that ends lets in the highest that is left."""
    queue = kueue.queue(cpu=0)
    jobs = {rank: cluster.create(lm_eval_job(queue, priority=kueue.priority(rank))) for rank in (2, 4, 1, 5, 3)}
    for each in jobs.values():
        cluster.eventually(pending(each))

    kueue.set_quota(queue, cpu="300m")
    cluster.eventually(running(jobs[5]) & running(jobs[4]) & running(jobs[3]))
    cluster.never(has_pod(jobs[2]) | has_pod(jobs[1]), until=evaluation_sentinel())

    jobs[5].fail()
    cluster.never(has_pod(jobs[1]), until=running(jobs[2]))
    jobs[4].fail()
    cluster.eventually(running(jobs[1]))


@core
def test_failed_evaluation_finishes_its_workload(cluster, kueue):
    """An evaluation that fails gives its quota to the batch Job that waits behind it."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(lm_eval_job(queue))
    cluster.eventually(running(work))
    behind = cluster.create(job(queue))
    cluster.eventually(pending(behind))

    work.fail()
    cluster.eventually(failed(work) & finished(work) & running(behind))


@core
def test_deleted_evaluation_gives_its_quota_back(cluster, kueue):
    """Deleting an admitted evaluation removes its Workload and its pod, and the next one runs."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(lm_eval_job(queue))
    cluster.eventually(running(first) & reports_started(first))
    workload, second = first.workload(), cluster.create(lm_eval_job(queue))

    first.delete()
    cluster.eventually(gone(workload) & ~has_pod(first) & running(second))


@extended
def test_unsuspended_evaluation_without_quota_keeps_no_pod(cluster, kueue):
    """An evaluation sent unsuspended to a full queue ends up with no pod, whichever controller is first."""
    queue = kueue.queue(cpu=0)
    with hold(cluster, updating_status("LMEvalJob")) as reporting:
        with hold(cluster, suspending_evaluation()):
            work = cluster.create(lm_eval_job(queue, suspend=False))
            reporting.await_refusal()
        cluster.eventually(suspended(work))
    cluster.eventually(reports_suspended(work))
    cluster.eventually(~has_pod(work), within=timeouts.PROMPT)


@extended
@alone
def test_queued_evaluations_keep_their_places_across_a_restart(cluster, kueue, trustyai):
    """After a restart the admitted evaluation keeps its pod and the waiting one waits, until the first ends."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(lm_eval_job(queue))
    cluster.eventually(running(first) & reports_started(first))
    (pod,), second = first.pods(), cluster.create(lm_eval_job(queue))
    cluster.eventually(pending(second))

    trustyai.operator.restart()
    cluster.never(gone(pod) | has_pod(second), until=evaluation_sentinel())

    first.fail()
    cluster.eventually(running(second))


@extended
@alone
def test_queued_evaluation_needs_no_pod_section(cluster, kueue, trustyai):
    """`spec.pod` is optional, so an evaluation without it is admitted and gets a pod."""
    trustyai.risk_a_crash()
    work = cluster.create(lm_eval_job(kueue.queue(cpu="100m"), pod=None))
    cluster.eventually(has_pod(work))
