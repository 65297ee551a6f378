"""An evaluation's state follows its pod."""

from abeyance import (
    AS_SHIPPED,
    alone,
    completed,
    core,
    environment,
    evaluation_sentinel,
    extended,
    failed,
    gate,
    gone,
    has_pod,
    has_status,
    hold,
    lm_eval_job,
    reports,
    reports_started,
    running,
    succeeded,
    updating_status,
)

pytestmark = environment(AS_SHIPPED)


@core
@gate
def test_evaluation_starts_a_pod_and_names_it(cluster):
    """An evaluation that is not suspended gets one pod, which its status names."""
    job = cluster.create(lm_eval_job())
    cluster.eventually(running(job, 1) & reports_started(job))
    cluster.eventually(has_status(job, podName=job.pods()[0].name))


@core
@gate
def test_evaluation_fails_with_its_program(cluster):
    """An evaluation whose program exits with an error is Complete and Failed, and its pod ends."""
    job = cluster.create(lm_eval_job())
    job.fail()
    cluster.eventually(completed(job) & failed(job) & ~running(job))


@core
def test_evaluation_fails_when_its_pod_is_lost(cluster):
    """Deleting an evaluation's pod fails the evaluation, and no other pod takes its place."""
    job = cluster.create(lm_eval_job())
    cluster.eventually(running(job) & reports_started(job))

    job.pods()[0].delete()
    cluster.eventually(completed(job) & failed(job) & ~has_pod(job))
    cluster.never(has_pod(job), until=evaluation_sentinel())


@core
@gate
def test_deleted_evaluation_takes_its_pod_along(cluster):
    """Deleting a running evaluation removes it and its pod."""
    job = cluster.create(lm_eval_job())
    cluster.eventually(running(job) & reports_started(job))

    job.delete()
    cluster.eventually(gone(job) & ~has_pod(job))


@extended
def test_evaluation_says_why_its_pod_was_refused(cluster):
    """An evaluation whose pod the API server refuses fails, with the server's reason."""
    job = cluster.create(lm_eval_job(pod={"container": {"volumeMounts": [{"name": "absent", "mountPath": "/a"}]}}))
    cluster.eventually(failed(job) & reports(job, "message", 'Not found: "absent"'))


@extended
def test_relabelling_a_finished_evaluation_runs_nothing(cluster):
    """A change to a completed evaluation's labels leaves it completed."""
    job = cluster.create(lm_eval_job())
    job.fail()
    cluster.eventually(completed(job))

    job.patch({"metadata": {"labels": {"reviewed": "yes"}}})
    cluster.never(~completed(job), until=evaluation_sentinel())


@extended
def test_evaluation_survives_a_refused_status_write(cluster):
    """An evaluation does not fail because the write that says "Scheduled" had to be tried again."""
    with hold(cluster, updating_status("LMEvalJob", state="Scheduled")) as held:
        job = cluster.create(lm_eval_job())
        held.await_refusal()
    cluster.never(failed(job), until=evaluation_sentinel())


@extended
def test_evaluation_fails_with_its_init_container(cluster, trustyai):
    """An evaluation whose init container fails does not wait for ever."""
    job = trustyai.unplaced()

    trustyai.report_pod(job, driver=1)
    cluster.eventually(failed(job), within=trustyai.next_poll)


@extended
def test_evaluation_that_exits_cleanly_between_polls_succeeds(cluster, trustyai):
    """An evaluation whose main container has exited with 0 has succeeded, though no poll saw it finish."""
    job = trustyai.unplaced()

    trustyai.report_pod(job, driver=0, main=0)
    cluster.eventually(succeeded(job), within=trustyai.next_poll)


@core
@alone
def test_running_evaluation_is_followed_across_a_restart(cluster, trustyai):
    """A restarted operator keeps an evaluation's pod, and still notices when it ends."""
    job = cluster.create(lm_eval_job())
    cluster.eventually(running(job) & reports_started(job))
    (pod,) = job.pods()

    trustyai.operator.restart()
    cluster.never(gone(pod) | ~reports_started(job), until=evaluation_sentinel())

    job.fail()
    cluster.eventually(completed(job))


@extended
@alone
def test_operator_catches_up_on_evaluations_after_an_outage(cluster, trustyai):
    """An evaluation submitted while the operator is down starts, and one that lost its pod meanwhile fails."""
    old = cluster.create(lm_eval_job())
    cluster.eventually(running(old) & reports_started(old))

    with trustyai.operator.killed():
        old.pods()[0].delete()
        new = cluster.create(lm_eval_job())
    cluster.eventually(failed(old) & running(new))
