"""Who may take quota from whom."""

from abeyance import (
    Kueue,
    core,
    declined,
    evicted,
    extended,
    gate,
    has_pod,
    job,
    preempted,
    relies_on,
    running,
    suspended,
)

LOWER = {"withinClusterQueue": "LowerPriority"}


@core
def test_nothing_is_preempted_by_default(cluster, kueue):
    """With no preemption policy, a job of higher priority waits for a running one."""
    queue = kueue.queue(cpu="100m")
    low = cluster.create(job(queue))
    cluster.eventually(running(low))

    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.never(evicted(low) | has_pod(high), until=declined(high))


@core
@gate
def test_preempted_job_stops_and_later_resumes(cluster, kueue):
    """A job of higher priority takes a running job's quota. The victim is suspended, and runs again afterwards."""
    queue = kueue.queue(cpu="100m", preemption=LOWER)
    low = cluster.create(job(queue))
    cluster.eventually(running(low))

    high = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(preempted(low, "InClusterQueue"))
    cluster.eventually(running(high) & suspended(low) & ~has_pod(low))

    high.succeed()
    cluster.eventually(running(low))


@extended
def test_only_the_lowest_priority_is_preempted(cluster, kueue):
    """Where one victim is enough, it is the job of the lowest priority."""
    queue = kueue.queue(cpu="200m", preemption=LOWER)
    low, middle = (cluster.create(job(queue, priority=kueue.priority(value))) for value in (1, 2))
    cluster.eventually(running(low) & running(middle))

    high = cluster.create(job(queue, priority=kueue.priority(3)))
    cluster.never(evicted(middle), until=running(high) & evicted(low))


@extended
@gate
@relies_on(Kueue, featureGates={"SchedulerTimestampPreemptionBuffer": False})
def test_older_job_may_preempt_a_newer_equal(cluster, kueue):
    """Under LowerOrNewerEqualPriority, a job preempts one of its own priority that came after it."""
    queue = kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerOrNewerEqualPriority"})
    older = cluster.create(job(queue, cpu="200m"))
    older.workload().await_older()
    newer = cluster.create(job(queue))
    cluster.eventually(running(newer))

    kueue.set_quota(queue, cpu="200m")
    cluster.eventually(preempted(newer, "InClusterQueue") & running(older))


@core
@gate
@relies_on(Kueue, featureGates={"FairSharingPreemptWithinNominal": True})
def test_owner_reclaims_lent_quota(cluster, kueue):
    """Under reclaimWithinCohort Any, a queue takes its quota back even from a borrower of higher priority."""
    cohort = kueue.cohort()
    owner = kueue.queue(cpu="100m", cohort=cohort, preemption={"reclaimWithinCohort": "Any"})
    borrower = cluster.create(job(kueue.queue(cpu=0, cohort=cohort), priority=kueue.priority(100)))
    cluster.eventually(running(borrower))

    own = cluster.create(job(owner))
    cluster.eventually(preempted(borrower, "InCohortReclamation") & running(own))


@extended
@gate
def test_reclaiming_from_lower_priority_spares_an_equal(cluster, kueue):
    """Under reclaimWithinCohort LowerPriority, a borrower of the same priority keeps what it has."""
    cohort = kueue.cohort()
    owner = kueue.queue(cpu="100m", cohort=cohort, preemption={"reclaimWithinCohort": "LowerPriority"})
    borrower = cluster.create(job(kueue.queue(cpu=0, cohort=cohort)))
    cluster.eventually(running(borrower))

    own = cluster.create(job(owner))
    cluster.never(evicted(borrower), until=declined(own))


@extended
@gate
@relies_on(Kueue, fairSharing=None)
def test_borrower_preempts_only_below_the_threshold(cluster, kueue):
    """Under borrowWithinCohort, one borrower preempts another, but none above maxPriorityThreshold."""
    cohort, top = kueue.cohort(cpu="200m"), kueue.priority(100)
    borrow = {"policy": "LowerPriority", "maxPriorityThreshold": 10}
    pushy = kueue.queue(cpu=0, cohort=cohort, preemption={"reclaimWithinCohort": "Any", "borrowWithinCohort": borrow})
    meek = kueue.queue(cpu=0, cohort=cohort)
    below, above = (cluster.create(job(meek, priority=kueue.priority(value))) for value in (10, 11))
    cluster.eventually(running(below) & running(above))

    first = cluster.create(job(pushy, priority=top))
    cluster.eventually(preempted(below, "InCohortReclaimWhileBorrowing") & running(first))
    second = cluster.create(job(pushy, priority=top))
    cluster.never(evicted(above), until=declined(second))
