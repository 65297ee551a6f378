"""`suspend` keeps an evaluation without a pod, on the operator as shipped."""

from abeyance import (
    AS_SHIPPED,
    alone,
    blocked_by,
    completed,
    core,
    environment,
    evaluation_sentinel,
    extended,
    gate,
    has_pod,
    lm_eval_job,
    reports_started,
    reports_suspended,
    running,
    sentinel,
)

pytestmark = environment(AS_SHIPPED)


@core
@gate
def test_suspended_evaluation_starts_no_pod(cluster, trustyai):
    """A suspended LMEvalJob has no pod until it is resumed."""
    job = cluster.create(lm_eval_job(suspend=True))
    cluster.never(has_pod(job), until=reports_suspended(job))

    job.resume()
    cluster.eventually(has_pod(job))


@core
@blocked_by("T1")
def test_evaluation_can_be_suspended_again_and_again(cluster):
    """Each suspension takes an evaluation's pod away, and each resumption gives it a new one."""
    job = cluster.create(lm_eval_job(suspend=True))
    cluster.eventually(reports_suspended(job))
    for _ in range(2):
        job.resume()
        cluster.eventually(reports_started(job) & running(job))

        job.suspend()
        cluster.eventually(reports_suspended(job) & ~has_pod(job))


@extended
@alone
@blocked_by("T1")
def test_suspension_of_an_evaluation_outlasts_a_restart(cluster, trustyai):
    """An operator that starts afresh leaves a suspended evaluation without a pod."""
    job = cluster.create(lm_eval_job(suspend=True))
    cluster.eventually(reports_suspended(job))

    trustyai.operator.restart()
    cluster.never(has_pod(job), until=evaluation_sentinel())


@extended
def test_suspending_a_finished_evaluation_keeps_its_outcome(cluster):
    """`suspend` on a completed evaluation neither erases its outcome nor runs it again."""
    job = cluster.create(lm_eval_job())
    job.fail()
    cluster.eventually(completed(job))

    job.suspend()
    cluster.never(~completed(job), until=evaluation_sentinel())


@extended
def test_pod_integration_holds_a_labelled_evaluation(cluster, kueue, trustyai):
    """With no job manager the pod inherits the queue's label, so Kueue holds the pod itself until there is quota."""
    trustyai.require_unknown_to_kueue()
    queue = kueue.queue(cpu=0)
    job = cluster.create(lm_eval_job(queue, suspend=False))
    cluster.eventually(has_pod(job))
    cluster.never(running(job), until=sentinel())

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(running(job))
