"""Admission checks, with the scenario as their controller."""

from abeyance import admitted, core, deactivated, evicted, extended, gate, has_pod, job, reserved, running, sentinel


@core
@gate
def test_job_waits_until_every_check_is_ready(cluster, kueue):
    """A job holds quota but starts no pod until the last of its checks is Ready."""
    one, other = kueue.check(), kueue.check()
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[one, other])))
    cluster.eventually(reserved(work))

    kueue.answer(one, work, "Ready")
    cluster.never(admitted(work) | has_pod(work), until=sentinel())

    kueue.answer(other, work, "Ready")
    cluster.eventually(running(work))


@extended
def test_retry_evicts_and_asks_the_check_again(cluster, kueue):
    """A check that turns to Retry stops the job. It gets quota again, and runs once the check is Ready again."""
    check = kueue.check()
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    cluster.eventually(reserved(work))
    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work))

    kueue.answer(check, work, "Retry")
    cluster.eventually(evicted(work, "AdmissionCheck") & ~reserved(work))
    cluster.eventually(reserved(work) & ~admitted(work) & ~has_pod(work))

    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work))


@extended
def test_rejection_deactivates_and_frees_the_quota(cluster, kueue):
    """A job that a check rejects is deactivated with no pod, and its quota goes to the next."""
    check = kueue.check()
    queue = kueue.queue(cpu="100m", checks=[check])
    work = cluster.create(job(queue))
    cluster.eventually(reserved(work))
    following = cluster.create(job(queue))

    kueue.answer(check, work, "Rejected")
    cluster.never(has_pod(work), until=deactivated(work) & ~reserved(work) & reserved(following))


@extended
def test_check_binds_only_on_its_flavors(cluster, kueue):
    """A check with `onFlavors` holds a job in that flavor, and not one in another."""
    check, guarded, free = kueue.check(), kueue.flavor("guarded"), kueue.flavor("free")
    strategy = {"admissionChecks": [{"name": check.name, "onFlavors": [guarded.name]}]}
    queue = kueue.queue({guarded: {"cpu": "100m"}, free: {"cpu": "100m"}}, admissionChecksStrategy=strategy)
    held = cluster.create(job(queue))
    cluster.eventually(reserved(held))

    other = cluster.create(job(queue))
    cluster.never(admitted(held), until=admitted(other, flavor=free) & running(other))
