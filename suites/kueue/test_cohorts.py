"""Borrowing and lending between ClusterQueues."""

from abeyance import Quota, core, declined, extended, gate, has_pod, job, running


@core
def test_queue_borrows_what_its_cohort_leaves_unused(cluster, kueue):
    """A queue borrows another member's idle quota, and no more than there is."""
    cohort = kueue.cohort()
    kueue.queue(cpu="100m", cohort=cohort)
    queue = kueue.queue(cpu="100m", cohort=cohort)
    borrower = cluster.create(job(queue, pods=2))
    cluster.eventually(running(borrower, 2))

    extra = cluster.create(job(queue))
    cluster.never(has_pod(extra), until=declined(extra))


@core
@gate
def test_borrowing_limit_caps_the_borrower(cluster, kueue):
    """A queue borrows up to its borrowingLimit, however much is idle."""
    cohort = kueue.cohort()
    kueue.queue(cpu=1, cohort=cohort)
    queue = kueue.queue(cpu=Quota(0, borrow="100m"), cohort=cohort)
    cluster.eventually(running(cluster.create(job(queue))))

    extra = cluster.create(job(queue))
    cluster.never(has_pod(extra), until=declined(extra))


@extended
@gate
def test_lending_limit_keeps_quota_for_its_owner(cluster, kueue):
    """A queue lends up to its lendingLimit, and the rest stays free for its own jobs."""
    cohort = kueue.cohort()
    lender, queue = kueue.queue(cpu=Quota("200m", lend="100m"), cohort=cohort), kueue.queue(cpu=0, cohort=cohort)
    cluster.eventually(running(cluster.create(job(queue))))
    extra = cluster.create(job(queue))
    cluster.never(has_pod(extra), until=declined(extra))

    own = cluster.create(job(lender))
    cluster.never(has_pod(extra), until=running(own))


@extended
def test_quota_crosses_a_cohort_tree(cluster, kueue):
    """A queue borrows the quota of its root Cohort and of a queue in another branch."""
    root = kueue.cohort(cpu="100m")
    kueue.queue(cpu="100m", cohort=kueue.cohort(parent=root))
    work = cluster.create(job(kueue.queue(cpu=0, cohort=kueue.cohort(parent=root)), pods=2))
    cluster.eventually(running(work, 2))


@extended
@gate
def test_branch_limit_binds_its_queues_together(cluster, kueue):
    """A Cohort's borrowingLimit caps the sum of what its queues take from its parent."""
    branch = kueue.cohort(cpu=Quota(0, borrow="100m"), parent=kueue.cohort(cpu=1))
    one, other = kueue.queue(cpu=0, cohort=branch), kueue.queue(cpu=0, cohort=branch)
    cluster.eventually(running(cluster.create(job(one))))

    extra = cluster.create(job(other))
    cluster.never(has_pod(extra), until=declined(extra))
