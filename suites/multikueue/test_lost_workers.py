"""The manager is cut off from a worker, briefly or for longer than its workerLostTimeout."""

from abeyance import (
    WORKER_LOST_TIMEOUT,
    await_sync,
    blocked_by,
    connected,
    core,
    disconnected,
    evicted,
    extended,
    finished,
    gate,
    gone,
    job,
    on_impatient_multikueue,
    on_multikueue,
    reserved,
    sent_back,
    started,
    succeeded,
    timeouts,
)

pytestmark = on_impatient_multikueue


@core
@gate
def test_lost_worker_sends_its_job_back(cluster, multikueue):
    """A job on the only worker is sent back for a retry once that worker has been lost for the timeout."""
    worker = multikueue.workers[0]
    work, _ = multikueue.run(job(multikueue.queue(worker, cuttable=True)))

    with worker.cut():
        cluster.eventually(disconnected(worker))
        cluster.eventually(sent_back(work), within=multikueue.patience(WORKER_LOST_TIMEOUT + timeouts.PROMPT))


@extended
@blocked_by("kueue-11496")
def test_job_sent_back_from_the_only_worker_frees_its_quota(cluster, multikueue):
    """A job that is evicted because its worker is lost gives back the manager's quota."""
    worker = multikueue.workers[0]
    work, _ = multikueue.run(job(multikueue.queue(worker, cuttable=True)))
    await_sync(work)
    cluster.eventually(started(work))

    with worker.cut():
        cluster.eventually(evicted(work))
        cluster.eventually(~reserved(work), within=multikueue.patience(timeouts.PROMPT))


@core
def test_job_of_a_lost_worker_moves_to_another(cluster, multikueue):
    """A job that was running on a lost worker runs on the worker that is left."""
    work, copy = multikueue.run(job(multikueue.queue(*multikueue.pair(), cuttable=True)))

    with multikueue.worker_of(copy).cut():
        cluster.eventually(evicted(work))
        assert multikueue.running_copy(work, besides=copy).cluster is not copy.cluster


@core
@gate
def test_brief_cut_leaves_a_long_job_undisturbed(cluster, multikueue):
    """The timeout counts from the loss of the worker, not from the job's admission."""
    work, copy = multikueue.run(job(multikueue.queue(*multikueue.pair(), cuttable=True)))
    worker = multikueue.worker_of(copy)
    multikueue.leave_alone(copy, WORKER_LOST_TIMEOUT + 1)

    with worker.cut():
        cluster.eventually(disconnected(worker))
        await_sync(work)
    with worker.lost_for_under(WORKER_LOST_TIMEOUT):
        cluster.never(sent_back(work), until=connected(worker))


@core
@on_multikueue
def test_result_arrives_when_the_worker_returns(cluster, multikueue):
    """A job that finishes while its worker is cut off finishes on the manager once the link is back."""
    work, copy = multikueue.run(job(multikueue.queue(cuttable=True)))
    worker = multikueue.worker_of(copy)

    with worker.cut():
        cluster.eventually(disconnected(worker))
        copy.succeed()
        worker.cluster.eventually(succeeded(copy))

    cluster.eventually(succeeded(work) & finished(work))
    worker.cluster.eventually(gone(copy))


@extended
def test_orphan_is_collected_when_the_worker_returns(cluster, multikueue):
    """The copy of a job that was deleted while its worker was cut off is removed once the link is back."""
    work, copy = multikueue.run(job(multikueue.queue(cuttable=True)))
    worker, workload = multikueue.worker_of(copy), work.workload()

    with worker.cut():
        cluster.eventually(disconnected(worker))
        work.delete()
        cluster.eventually(gone(workload))

    worker.cluster.eventually(gone(copy))


@core
def test_new_job_avoids_a_lost_worker(cluster, multikueue):
    """While one worker is cut off, a new job runs on the other."""
    lost, left = multikueue.pair()
    queue = multikueue.queue(lost, left, cuttable=True)

    with lost.cut():
        cluster.eventually(disconnected(lost))
        _, copy = multikueue.run(job(queue))

    assert copy.cluster is left.cluster
