"""How much quota a job of several pods takes."""

from abeyance import Kueue, admitted, core, declined, extended, has_pod, job, relies_on, running


@core
def test_job_is_admitted_whole_or_not_at_all(cluster, kueue):
    """A job of three pods starts none on quota for two."""
    queue = kueue.queue(cpu="200m")
    work = cluster.create(job(queue, pods=3))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="300m")
    cluster.eventually(running(work, 3))


@extended
def test_partial_admission_shrinks_a_job_to_fit(cluster, kueue):
    """A job with a minimum parallelism waits for quota for that many pods, and then runs as many as fit."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job(queue, pods=5, annotations={"kueue.x-k8s.io/job-min-parallelism": "2"}))
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="300m")
    cluster.eventually(admitted(work, pods=3) & running(work, 3))


@extended
@relies_on(Kueue, featureGates={"ReclaimablePods": True})
def test_succeeded_pod_returns_its_share_early(cluster, kueue):
    """The quota of a pod that has succeeded is reclaimed while the rest of its job runs on."""
    queue = kueue.queue(cpu="200m")
    wide = cluster.create(job(queue, pods=2))
    cluster.eventually(running(wide, 2))
    following = cluster.create(job(queue))
    cluster.never(has_pod(following), until=declined(following))

    wide.succeed(1)
    cluster.eventually(running(wide, 1) & running(following))
