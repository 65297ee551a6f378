"""Which of several lawful victims are taken. They are bare Workloads, so the scenario removes them."""

from functools import reduce
from operator import or_

from abeyance import Kueue, admitted, declined, evicted, extended, gate, preempted, relies_on, workload

pytestmark = [extended, gate, relies_on(Kueue, fairSharing=None)]


def start(queue, cpu="1", priority=0):
    work = queue.cluster.create(workload(queue, cpu, priority=priority))
    queue.cluster.eventually(admitted(work))
    return work


def takes(queue, cpu, victim, reason, *, spares):
    """Claim that a Workload of priority 5 preempts just this one, and gets in once it has gone."""
    cluster, harmed = queue.cluster, reduce(or_, map(evicted, spares))
    work = cluster.create(workload(queue, cpu, priority=5))
    cluster.eventually(preempted(victim, reason) & ~harmed)
    victim.delete()
    cluster.never(harmed, until=admitted(work))
    return work


def test_newest_of_the_lowest_goes_first_and_no_victim_is_needless(cluster, kueue):
    """Victims go by priority and then newest first, and a small one stays if a large one has to go anyway."""
    queue = kueue.queue(cpu=4, preemption={"withinClusterQueue": "LowerPriority"})
    older = start(queue)
    kueue.priority(0, "admitted-by-now").await_older()
    newer, large = start(queue), start(queue, "2", priority=1)

    first = takes(queue, "1", newer, "InClusterQueue", spares=[older, large])
    takes(queue, "2", large, "InClusterQueue", spares=[older, first])
    hopeless = cluster.create(workload(queue, "2", priority=5))
    cluster.never(evicted(older), until=declined(hopeless))


def test_branch_reclaims_its_quota_from_another_branch(cluster, kueue):
    """A queue takes back what its own branch has lent before it turns on its own work, and spares the rest."""
    root = kueue.cohort()
    home, away = kueue.cohort(cpu=2, parent=root), kueue.cohort(cpu=1, parent=root)
    policy = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}
    queue, sibling = kueue.queue(cpu=0, cohort=home, preemption=policy), kueue.queue(cpu=1, cohort=home)
    guests = kueue.queue(cpu=0, cohort=away)
    own, within = start(queue), start(sibling, priority=-1)
    kept, lost = start(guests, priority=9), start(guests, priority=8)

    takes(queue, "1", lost, "InCohortReclamation", spares=[own, within, kept])
