"""KueueViz's backend says what is so, as it changes, and only to those who may know."""

from abeyance import (
    FRONTEND_ORIGIN,
    account_token,
    admitted,
    agree,
    alone,
    extended,
    finished,
    gone,
    has_workload,
    job,
    pending,
    running,
    timeouts,
    with_kueueviz,
)

pytestmark = [extended, with_kueueviz()]

LISTS = ["resource-flavors", "cohorts", "cluster-queues", "local-queues", "workloads", "workloads/dashboard"]


def test_list_sockets_follow_a_busy_system(busy, kueueviz):
    """Each list's socket, opened once, is right after every change."""
    views = [kueueviz.socket(route) for route in [*LISTS, "namespaces"]]
    for _ in busy.changes():
        agree(*views)


def test_detail_sockets_follow_a_busy_system(busy, kueueviz):
    """The socket of each flavor, cohort and queue, and of the Workloads in each, is right after every change."""
    views = [kueueviz.detail(each) for each in busy.flavors + busy.cohorts + busy.cluster_queues + busy.local_queues]
    views += [kueueviz.workloads(of) for queue in busy.local_queues for of in (queue, queue.namespace)]
    for _ in busy.changes():
        agree(*views)


def test_workload_sockets_follow_a_job(cluster, kueue, kueueviz):
    """A Workload's socket shows it waiting, admitted and finished, and its Events arrive as they happen."""
    queue = kueue.queue(cpu=0)
    work, _ = cluster.create(job(queue)), cluster.create(job(queue, cpu="2"))
    cluster.eventually(pending(work))
    agree(kueueviz.socket("workloads"))
    view = kueueviz.detail(work.workload())
    agree(view)

    with kueueviz.reports_event(work.workload(), "Admitted"):
        kueue.set_quota(queue, cpu=1)
        cluster.eventually(running(work))
    agree(view)

    work.succeed()
    cluster.eventually(finished(work))
    agree(view)


def test_lists_start_empty_and_become_so_again(cluster, kueue, kueueviz):
    """The Workloads of an idle queue or namespace are an empty list, before its first job and after its last."""
    queue = kueue.queue(cpu=0)
    views = kueueviz.workloads(queue), kueueviz.workloads(queue.namespace)
    agree(*views)

    work = cluster.create(job(queue))
    cluster.eventually(pending(work))
    agree(*views)

    work.delete()
    cluster.eventually(~has_workload(work))
    agree(*views)


def test_local_queue_socket_lists_only_its_own_workloads(cluster, kueue, kueueviz):
    """A LocalQueue's list has nothing of the other queues in its namespace."""
    ours, theirs = kueue.queue(cpu=0, name="ours"), kueue.queue(cpu=0, name="theirs")
    for queue in (ours, theirs):
        cluster.eventually(pending(cluster.create(job(queue, name=queue.name))))
    agree(kueueviz.socket("workloads"))
    agree(kueueviz.workloads(ours), within=timeouts.PROMPT)


def test_deleted_queue_is_shown_no_more(cluster, kueue, kueueviz):
    """A deleted ClusterQueue leaves the list, its own socket closes, and its YAML is not found."""
    doomed, _ = kueue.queue(cpu=1).cluster_queue, kueue.queue(cpu=1)
    listed = kueueviz.socket("cluster-queues")
    agree(listed)

    with kueueviz.hangs_up(doomed):
        doomed.delete()
        cluster.eventually(gone(doomed))
    agree(listed)
    kueueviz.yaml(doomed, 404)


@alone  # A change to anyone's ClusterQueue would refresh the list.
def test_cohort_socket_shows_a_new_cohort(cluster, kueue, kueueviz):
    """A Cohort that is made while the list is open appears in it."""
    root = kueue.cohort(name="root")
    listed = kueueviz.socket("cohorts")
    agree(listed)
    kueueviz.await_silence()

    cluster.eventually(~gone(kueue.cohort(name="branch", parent=root)))
    agree(listed, within=timeouts.PROMPT)


def test_http_routes(cluster, kueue, kueueviz):
    """The backend reports its health and its mode, gives each kind of object as YAML, and refuses any other."""
    cohort = kueue.cohort()
    queue = kueue.queue(cpu=1, cohort=cohort)
    work = cluster.create(job(queue))
    cluster.eventually(admitted(work) & running(work))

    assert kueueviz.answers("/healthz", 200) == {"status": "ok"}
    assert kueueviz.answers("/auth/status", 200) == {"authMode": "Disabled"}
    for each in (kueue.default_flavor, cohort, queue.cluster_queue, queue, work.workload(), *work.pods()):
        shown = kueueviz.yaml(each)
        assert (shown["metadata"]["uid"], shown.get("spec")) == (each.uid, each.read().get("spec"))
    kueueviz.answers(f"/api/job/{work.name}?namespace={work.namespace}&output=yaml", 400)
    kueueviz.answers(f"/api/cohort/{cohort.name}?output=xml", 400)


def test_shipped_backend_accepts_the_shipped_frontend(kueueviz):
    """As shipped, the backend serves a page that came from the host of the frontend's Ingress."""
    kueueviz.answers("/auth/status", 200, origin="https://frontend.kueueviz.local")
    kueueviz.answers("/ws/namespaces", 101, origin="https://frontend.kueueviz.local")


@with_kueueviz(secured=True)
def test_token_is_demanded(cluster, kueue, kueueviz):
    """With TokenReview on, only a token that the cluster vouches for opens a socket or reads an object."""
    queue = kueue.queue(cpu=1)
    kueueviz.answers("/healthz", 200)
    for kueueviz.token in ("", "not-a-real-one"):
        kueueviz.answers("/ws/cluster-queues", 401)
        assert kueueviz.yaml(queue, 401) is None

    kueueviz.token = account_token(cluster)
    assert kueueviz.yaml(queue)["metadata"]["uid"] == queue.uid
    agree(kueueviz.socket("cluster-queues"))


@with_kueueviz(secured=True)
def test_other_origins_are_refused(cluster, kueueviz):
    """A page of another site gets neither an answer nor a socket, even with a good token."""
    kueueviz.token = account_token(cluster)
    for path, status in {"/auth/status": 200, "/ws/cluster-queues": 101}.items():
        kueueviz.answers(path, status, origin=FRONTEND_ORIGIN)
        kueueviz.answers(path, 403, origin="http://elsewhere.test")
