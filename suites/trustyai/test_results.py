"""What the real driver reports from inside the pod."""

from abeyance import (
    AS_SHIPPED,
    WITH_JOB_MANAGER,
    Need,
    blocked_by,
    completed,
    core,
    environment,
    extended,
    failed,
    finished,
    has_status,
    lm_eval_job,
    needs,
    reports,
    running,
    succeeded,
)

pytestmark = [environment(AS_SHIPPED), needs(Need.CONTAINERS)]


@core
def test_evaluation_succeeds_with_its_results(cluster):
    """An evaluation is Running, then Succeeded with what it wrote as its results, and its pod ends."""
    job = cluster.create(lm_eval_job())
    cluster.eventually(has_status(job, state="Running"))

    job.succeed()
    cluster.eventually(completed(job) & succeeded(job) & reports(job, "results", job.name) & ~running(job))


@extended
def test_evaluations_side_by_side_get_their_own_outcomes(cluster):
    """Of two evaluations, one succeeds with its own results, and the other fails with its own exit status."""
    good, bad = cluster.create(lm_eval_job(name="good")), cluster.create(lm_eval_job(name="bad"))

    good.succeed()
    bad.fail(code=7)
    cluster.eventually(succeeded(good) & reports(good, "results", "good") & failed(bad))
    cluster.eventually(reports(bad, "message", "exit status 7"))


@core
@environment(WITH_JOB_MANAGER)
@blocked_by("T3", "T4")
def test_successful_evaluation_hands_its_quota_on(cluster, kueue):
    """A queued evaluation that succeeds finishes its Workload, and the next one runs."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(lm_eval_job(queue))
    cluster.eventually(running(first))
    second = cluster.create(lm_eval_job(queue))

    first.succeed()
    cluster.eventually(succeeded(first) & finished(first) & running(second))
