"""Which queue a job goes to, and which jobs Kueue leaves alone."""

from abeyance import admitted, core, declined, extended, gate, has_pod, has_workload, job, running, sentinel, suspended


@core
@gate
def test_job_that_names_no_queue_is_left_alone(cluster):
    """A job with no queue label runs with no Workload."""
    work = cluster.create(job())
    cluster.never(suspended(work) | has_workload(work), until=sentinel())
    cluster.eventually(running(work))


@extended
@gate
def test_job_waits_for_its_local_queue_to_exist(cluster, kueue):
    """A job that names a missing LocalQueue is held until there is one."""
    behind = kueue.queue(cpu="100m").cluster_queue
    work = cluster.create(job("late"))
    cluster.never(has_pod(work), until=sentinel())

    kueue.local_queue(behind, name="late")
    cluster.eventually(running(work))


@extended
@gate
def test_local_queue_named_default_takes_unlabelled_jobs(cluster, kueue):
    """A job that names no queue goes to the namespace's LocalQueue `default`."""
    queue = kueue.queue(cpu=0, name="default")
    work = cluster.create(job())
    cluster.never(has_pod(work), until=declined(work))

    kueue.set_quota(queue, cpu="100m")
    cluster.eventually(admitted(work) & running(work))


@extended
@gate
def test_cluster_queue_admits_only_selected_namespaces(cluster, kueue):
    """A ClusterQueue admits from the namespaces that its selector matches, and from no other."""
    selector = {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}
    inside = kueue.queue(cpu="200m", namespaceSelector=selector)
    outside = kueue.local_queue(inside.cluster_queue, namespace=cluster.add_namespace("outside"))
    member, stranger = cluster.create(job(inside)), cluster.create(job(outside))
    cluster.never(has_pod(stranger), until=declined(stranger, "doesn't match ClusterQueue selector"))
    cluster.eventually(running(member))
