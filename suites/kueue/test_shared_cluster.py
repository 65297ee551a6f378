"""A cluster that teams share: fair sharing is on, and no job may go round the queues."""

from abeyance import Kueue, declined, environment, evicted, extended, has_pod, job, preempted, running, sentinel

pytestmark = [
    extended,
    environment(
        Kueue(
            fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
            manageJobsWithoutQueueName=True,
        )
    ),
]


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


def test_unlabelled_job_is_held_until_it_names_a_queue(cluster, kueue):
    """With manageJobsWithoutQueueName, a job with no queue label is suspended until it is given one."""
    queue = kueue.queue(cpu="100m")
    work = cluster.create(job())
    cluster.never(has_pod(work), until=sentinel())

    work.patch({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": queue.name}}})
    cluster.eventually(running(work))
