"""Admission checks, with the scenario as their controller."""

from abeyance import (
    admitted,
    core,
    deactivated,
    evicted,
    extended,
    gate,
    has_condition,
    has_pod,
    job,
    reserved,
    running,
    sentinel,
    timeouts,
)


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
@gate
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
@gate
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
@gate
def test_check_binds_only_on_its_flavors(cluster, kueue):
    """A check with `onFlavors` holds a job in that flavor, and not one in another."""
    check, guarded, free = kueue.check(), kueue.flavor("guarded"), kueue.flavor("free")
    strategy = {"admissionChecks": [{"name": check.name, "onFlavors": [guarded.name]}]}
    queue = kueue.queue({guarded: {"cpu": "100m"}, free: {"cpu": "100m"}}, admissionChecksStrategy=strategy)
    held = cluster.create(job(queue))
    cluster.eventually(reserved(held))

    other = cluster.create(job(queue))
    cluster.never(admitted(held), until=admitted(other, flavor=free) & running(other))


@extended
@gate
def test_retry_with_a_delay_is_queued_again_after_it(cluster, kueue):
    """A job whose check asks for a delay is evicted, and gets quota again once the back-off has finished."""
    check = kueue.check()
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    cluster.eventually(reserved(work))
    its_own = work.workload()

    kueue.answer(check, work, "Retry", requeueAfterSeconds=2)
    cluster.eventually(evicted(work, "AdmissionCheck") & ~reserved(work))
    cluster.eventually(reserved(work) & has_condition(its_own, "Requeued", reason="BackoffFinished"))


@extended
def test_retry_with_a_delay_frees_the_quota_at_once(cluster, kueue):
    """A job does not hold its quota while it waits out the delay that its check has asked for."""
    check = kueue.check()
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    cluster.eventually(reserved(work))

    kueue.answer(check, work, "Retry", requeueAfterSeconds=3600)
    cluster.eventually(~reserved(work), within=timeouts.PROMPT)
