"""The visibility API says who waits, and in what order."""

from abeyance import admitted, agree, core, extended, gate, has_workload, job, timeouts, with_views

pytestmark = with_views


def submit(queue, name, **options):
    work = queue.cluster.create(job(queue, name=name, **options))
    queue.cluster.eventually(has_workload(work))
    return work


def namesake_queues(cluster, kueue):
    """Two LocalQueues called `team`, of one ClusterQueue and in two namespaces, with a job waiting in each."""
    ours = kueue.queue(cpu=0, name="team")
    theirs = kueue.local_queue(ours.cluster_queue, name="team", namespace=cluster.add_namespace("other"))
    submit(ours, "ours")
    submit(theirs, "theirs", priority=kueue.priority(1))
    return ours


@core
@gate
def test_pending_workloads_follow_a_busy_system(busy, visibility):
    """Each queue lists just the Workloads that wait in it, a preempted one among them, after every change."""
    for _ in busy.changes():
        agree(*map(visibility.of, busy.cluster_queues + busy.local_queues))


@core
def test_positions_are_the_order_of_admission(cluster, kueue, visibility):
    """As a StrictFIFO queue gets quota for one job at a time, jobs are admitted in the order that was listed."""
    # BestEffortFIFO sets aside a job that did not fit, and quota that comes just then goes to the next one.
    queue = kueue.queue(cpu=0, queueingStrategy="StrictFIFO")
    other = kueue.local_queue(queue.cluster_queue, name="other")
    older = submit(queue, "older")
    older.workload().await_older()
    jobs = [older, submit(other, "newer"), submit(queue, "urgent", priority=kueue.priority(1))]
    views = [visibility.of(each) for each in (queue.cluster_queue, queue, other)]
    agree(*views)

    order = [next(each for each in jobs if each.name == name) for name in visibility.jobs(queue.cluster_queue)]
    for count, work in enumerate(order, 1):
        kueue.set_quota(queue, cpu=f"{count}00m")
        cluster.eventually(admitted(work))
        agree(*views)


@extended
def test_limit_and_offset_choose_a_page(kueue, visibility):
    """`limit` and `offset` cut a page out of the same order, in both kinds of queue."""
    queue = kueue.queue(cpu=0)
    for name, value in {"third": 1, "first": 3, "second": 2}.items():
        submit(queue, name, priority=kueue.priority(value))
    for each in (queue.cluster_queue, queue):
        agree(visibility.of(each))
        assert visibility.jobs(each, limit=2) == ["first", "second"]
        assert visibility.jobs(each, limit=1, offset=1) == ["second"]
        assert visibility.jobs(each, offset=3) == []


@core
@gate
def test_local_queue_does_not_list_its_namesakes_jobs(cluster, kueue, visibility):
    """A LocalQueue lists nothing of another namespace's queue of the same name."""
    agree(visibility.of(namesake_queues(cluster, kueue)), within=timeouts.PROMPT)


@extended
def test_namesake_queues_have_positions_of_their_own(cluster, kueue, visibility):
    """In a ClusterQueue's list, a position in a LocalQueue does not count the jobs of that queue's namesake."""
    agree(visibility.of(namesake_queues(cluster, kueue).cluster_queue), within=timeouts.PROMPT)
