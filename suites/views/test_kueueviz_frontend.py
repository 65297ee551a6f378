"""KueueViz's pages show what is so, and change without a reload."""

from abeyance import account_token, agree, extended, has_workload, job, pending, running, timeouts, with_kueueviz

pytestmark = [extended, with_kueueviz(frontend=True)]


def test_administrators_pages_follow_a_busy_system(busy, frontend):
    """The pages of flavors, cohorts and ClusterQueues show quota, usage and borrowing rightly after every change."""
    _, borrower, with_gpus = busy.cluster_queues
    pages = [frontend.page(of) for of in ("/resource-flavors", "/cohorts", "/cluster-queues", borrower, with_gpus)]
    for _ in busy.changes():
        agree(*pages)
    frontend.logged_no_error()


def test_users_pages_follow_a_busy_system(busy, frontend):
    """The dashboard and the pages of LocalQueues and Workloads show each job in its place after every change."""
    pages = [frontend.page(of) for of in ("/", "/local-queues", "/workloads", busy.local_queues[-1])]
    for _ in busy.changes():
        agree(*pages)
    frontend.logged_no_error()


def test_workloads_page_tells_waiting_from_running(cluster, kueue, frontend):
    """The list of Workloads shows a running job as admitted, and the one that it displaced as pending and preempted."""
    queue = kueue.queue(cpu="100m", preemption={"withinClusterQueue": "LowerPriority"})
    low = cluster.create(job(queue, name="low"))
    cluster.eventually(running(low))
    cluster.eventually(running(cluster.create(job(queue, name="high", priority=kueue.priority(1)))) & pending(low))
    agree(frontend.page("/workloads"))
    agree(frontend.workload_states(), within=timeouts.PROMPT)


def test_local_queue_page_drops_its_last_workload(cluster, kueue, frontend):
    """When a LocalQueue's only job is deleted, its page lists no Workload."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(job(queue))
    cluster.eventually(pending(work))
    page = frontend.page(queue)
    agree(page)

    work.delete()
    cluster.eventually(~has_workload(work))
    agree(page, within=timeouts.PROMPT)


@with_kueueviz(frontend=True, secured=True)
def test_signing_in_opens_the_dashboard(cluster, kueue, frontend):
    """With TokenReview on, a visitor is asked for a token, and with a good one sees the dashboard."""
    cluster.eventually(running(cluster.create(job(kueue.queue(cpu=1)))))
    agree(frontend.sign_in(account_token(cluster)))
    frontend.logged_no_error()
