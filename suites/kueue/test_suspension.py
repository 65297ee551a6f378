"""A queued job is held until it is admitted, and runs once it is."""

from abeyance import admitted, core, declined, finished, has_pod, job, running, succeeded, suspended

pytestmark = core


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
