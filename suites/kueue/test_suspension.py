"""A queued job is held until it is admitted, and runs once it is."""

from abeyance import (
    admitted,
    core,
    declined,
    failed,
    finished,
    gate,
    has_pod,
    has_workload,
    job,
    pending,
    running,
    succeeded,
    suspended,
)

pytestmark = core


@gate
def test_job_that_fits_runs_to_completion(cluster, kueue):
    """A job within quota is admitted and runs, and its Workload finishes with it."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(admitted(work) & running(work))

    work.succeed()
    cluster.eventually(succeeded(work) & finished(work, "Succeeded"))


def test_job_without_quota_starts_no_pod(cluster, kueue):
    """A job is suspended and has no pod until its queue has quota for it."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(job(queue))
    cluster.eventually(suspended(work))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(running(work))


def test_too_little_more_quota_releases_nothing(cluster, kueue):
    """Raising quota to less than a waiting job needs leaves it waiting."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(job(queue))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="99m")
    cluster.never(has_pod(work), until=declined(work))


def test_finished_job_makes_way_for_the_next(cluster, kueue):
    """A job waits while another holds the quota, and runs when that one has succeeded."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.never(has_pod(second), until=declined(second))

    first.succeed()
    cluster.eventually(running(second))


def test_failed_job_returns_its_quota(cluster, kueue):
    """A job that fails finishes its Workload as Failed, and the next job gets the quota."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))

    first.fail()
    cluster.eventually(failed(first) & finished(first, "Failed") & running(second))


def test_deleted_job_returns_its_quota(cluster, kueue):
    """Deleting a running job removes its Workload, and the next job gets the quota."""
    queue = kueue.queue(cpu="100m")
    first = cluster.create(job(queue))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.eventually(pending(second))

    first.delete()
    cluster.eventually(~has_workload(first) & running(second))
