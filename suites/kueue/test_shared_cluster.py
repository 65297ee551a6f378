"""A cluster that teams share: fair sharing is on, and no job may go round the queues."""

from abeyance import (
    Kueue,
    admitted,
    declined,
    environment,
    evicted,
    extended,
    gate,
    has_pod,
    has_status,
    job,
    pending,
    preempted,
    reserved,
    running,
    sentinel,
    workload,
)

pytestmark = [
    extended,
    environment(
        Kueue(
            fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
            manageJobsWithoutQueueName=True,
        )
    ),
]


@gate
def test_fair_sharing_preempts_down_to_equal_shares(cluster, kueue):
    """A queue takes half of the cohort's quota from one that has borrowed it all, and no more than half."""
    cohort = kueue.cohort(cpu="200m")
    early, late = (kueue.queue(cpu=0, cohort=cohort, preemption={"reclaimWithinCohort": "Any"}) for _ in range(2))
    lost, kept = cluster.create(job(early)), cluster.create(job(early, priority=kueue.priority(1)))
    cluster.eventually(running(lost) & running(kept))

    first = cluster.create(job(late))
    cluster.eventually(preempted(lost, "InCohortFairSharing") & running(first))
    second = cluster.create(job(late))
    cluster.never(evicted(kept), until=declined(second))


def test_fair_sharing_weight_earns_a_larger_share(cluster, kueue):
    """Of two queues that borrow equally, the one of three times the weight may take more from the other."""
    cohort = kueue.cohort(cpu="200m")
    light = kueue.queue(cpu=0, cohort=cohort)
    heavy = kueue.queue(cpu=0, cohort=cohort, fairSharing={"weight": 3}, preemption={"reclaimWithinCohort": "Any"})
    victim, own = cluster.create(job(light)), cluster.create(job(heavy))
    cluster.eventually(running(victim) & running(own))

    extra = cluster.create(job(heavy))
    cluster.eventually(preempted(victim, "InCohortFairSharing") & running(own) & running(extra))


@gate
def test_unlabelled_job_is_held_until_it_names_a_queue(cluster, kueue):
    """With manageJobsWithoutQueueName, a job with no queue label is suspended until it is given one."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job())
    cluster.never(has_pod(work), until=sentinel())

    work.patch({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": queue.name}}})
    cluster.eventually(running(work))


@gate
def test_new_quota_goes_to_the_branch_with_the_smaller_share(cluster, kueue):
    """Shares are reported by weight, and outrank priority and age when a tree of cohorts has room for one more."""
    root = kueue.cohort(cpu=4)
    left, right = kueue.cohort(parent=root), kueue.cohort(parent=root, fairSharing={"weight": 2})
    light, heavy = kueue.queue(cpu=0, cohort=left), kueue.queue(cpu=0, cohort=right)
    one, other = cluster.create(workload(light, "2")), cluster.create(workload(heavy, "2"))

    def share(subject, permille):
        return has_status(subject, fairSharing={"weightedShare": permille})

    cluster.eventually(admitted(one) & admitted(other) & share(heavy.cluster_queue, 500) & share(right, 250))
    loser, winner = cluster.create(workload(light, "1", priority=1)), cluster.create(workload(heavy, "1"))
    cluster.eventually(pending(loser) & pending(winner))
    cluster.never(reserved(loser) | reserved(winner), until=sentinel())

    root.patch([{"op": "replace", "path": "/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota", "value": 5}])
    cluster.eventually(admitted(winner) & ~reserved(loser))


@gate
def test_fair_sharing_takes_from_the_largest_share_in_the_tree(cluster, kueue):
    """The victim is in the branch that borrows most, and in its queue that borrows most, whatever the priorities."""
    root = kueue.cohort(cpu=5)
    greedy, modest = kueue.cohort(parent=root), kueue.cohort(parent=root)
    most, less, least = (kueue.queue(cpu=0, cohort=each) for each in (greedy, greedy, modest))
    late = kueue.queue(cpu=0, cohort=root, preemption={"reclaimWithinCohort": "Any"})
    plan = [(most, "1", 2), (most, "2", 3), (less, "1", 1), (least, "1", 0)]
    victim, large, small, other = (cluster.create(workload(queue, cpu, priority=rank)) for queue, cpu, rank in plan)
    cluster.eventually(admitted(victim) & admitted(large) & admitted(small) & admitted(other))

    work, harmed = cluster.create(workload(late, "1")), evicted(large) | evicted(small) | evicted(other)
    cluster.eventually(preempted(victim, "InCohortFairSharing") & ~harmed)
    victim.delete()
    cluster.never(harmed, until=admitted(work))
