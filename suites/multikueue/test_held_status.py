"""The manager's job is still suspended while its copy already runs. A hold keeps that window open."""

from abeyance import (
    admitted,
    alone,
    await_sync,
    core,
    each_job_kind,
    extended,
    finished,
    gate,
    has_status,
    hold,
    is_true,
    job,
    mirrors,
    nudge,
    offered,
    on_multikueue,
    started,
    succeeded,
    suspended,
    timeouts,
    unsuspending,
)

pytestmark = on_multikueue


@core
@each_job_kind
def test_status_while_suspended(cluster, multikueue, build):
    """A sync onto a suspended job follows its release's rule; once released, the job starts and its status converges.

    Where the rule withholds the status, the invariant status-while-suspended is the judge.
    """
    worker = multikueue.workers[0]
    manifest = build(multikueue.queue(worker))
    with hold(cluster, unsuspending(manifest["kind"])):
        work = cluster.create(manifest)
        worker.cluster.eventually(offered(work, worker, "that is admitted", lambda wl: is_true(wl, "Admitted")))
        nudge(work.workload())  # Spares the second for which the manager batches its workers' news.
        copy = multikueue.running_copy(work)
        worker.cluster.eventually(started(copy))

        await_sync(work)
        cluster.eventually(suspended(work) & admitted(work))
        if multikueue.status_rule(work).copies:
            cluster.eventually(suspended(work) & started(work))

    nudge(work)
    cluster.eventually(~suspended(work))
    await_sync(work)
    cluster.eventually(started(work) & mirrors(work, copy))


@core
@gate
def test_job_that_ends_while_suspended_is_not_stranded(cluster, multikueue):
    """A Job whose copy finishes before the manager has unsuspended it still gets its result."""
    with hold(cluster, unsuspending("Job")) as held:
        work = cluster.create(job(multikueue.queue(multikueue.workers[0])))
        copy = multikueue.running_copy(work)
        held.await_refusal()
        copy.succeed()
        cluster.eventually(finished(work))

    nudge(work)
    cluster.eventually(succeeded(work), within=multikueue.patience(timeouts.PROMPT))


@extended
@alone  # A link that another scenario opens makes the manager look at every dispatched Workload again.
def test_withheld_status_arrives_unprompted(cluster, multikueue):
    """A status that was withheld is copied once the Job is unsuspended, although the worker has no more news."""
    with hold(cluster, unsuspending("Job")):
        work = cluster.create(job(multikueue.queue(multikueue.workers[0])))
        copy = multikueue.running_copy(work)
        copy.cluster.eventually(has_status(copy, ready=1))
        multikueue.leave_alone(copy, 2.5)

    nudge(work)
    cluster.eventually(~suspended(work))
    cluster.eventually(started(work), within=multikueue.patience(timeouts.PROMPT))
