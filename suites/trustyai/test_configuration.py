"""Which configurations the operator works in."""

from abeyance import (
    AS_SHIPPED,
    WITH_JOB_MANAGER,
    WITHOUT_KUEUE,
    TrustyAI,
    alone,
    blocked_by,
    completed,
    core,
    dig,
    environment,
    extended,
    failed,
    has_pod,
    lm_eval_job,
    reports,
    running,
    with_job_manager,
)


def gated(job):
    return has_pod(job, "that Kueue gates a second time", lambda pod: dig(pod, "spec", "schedulingGates"))


@extended
@alone
@environment(AS_SHIPPED)
def test_job_manager_starts_beside_kueue(trustyai):
    """The operator comes up with JOB_MGR on a cluster that has Kueue."""
    trustyai.reinstall(TrustyAI(job_manager=True))


@extended
@environment(with_job_manager("trustyai.opendatahub.io/lmevaljob"))
@blocked_by("T3", "T4")
def test_documented_external_framework_admits_an_evaluation_once(cluster, kueue):
    """With the `externalFrameworks` value of the operator's README, an evaluation runs on quota for one."""
    job = cluster.create(lm_eval_job(kueue.queue(cpu="100m")))
    cluster.never(gated(job), until=running(job))


@core
@environment(WITH_JOB_MANAGER)
@blocked_by("T3", "T4")
def test_right_external_framework_admits_an_evaluation_once(cluster, kueue):
    """With LMEvalJob.v1alpha1.trustyai.opendatahub.io there, an evaluation runs on quota for one."""
    job = cluster.create(lm_eval_job(kueue.queue(cpu="100m")))
    cluster.never(gated(job), until=running(job))


@core
@environment(WITH_JOB_MANAGER)
@blocked_by("T3")
def test_evaluation_without_a_queue_label_fails(cluster):
    """An evaluation that names no queue starts no pod, and says what it lacks."""
    job = cluster.create(lm_eval_job())
    cluster.never(has_pod(job), until=completed(job))
    cluster.eventually(failed(job) & reports(job, "message", "kueue.x-k8s.io/queue-name"))


@core
@alone
@environment(WITHOUT_KUEUE)
def test_shipped_operator_works_without_kueue(cluster, trustyai):
    """The operator as shipped comes up on a cluster with no Kueue, and sees an evaluation through."""
    trustyai.reinstall(TrustyAI())

    job = cluster.create(lm_eval_job())
    cluster.eventually(running(job))
    job.fail()
    cluster.eventually(completed(job))


@extended
@alone
@environment(WITHOUT_KUEUE)
def test_job_manager_does_not_need_kueue_to_start(trustyai):
    """Turning JOB_MGR on where there is no Kueue does not take the operator's other services down."""
    trustyai.reinstall(TrustyAI(job_manager=True))
