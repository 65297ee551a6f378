"""Ways to hold work back, move it up, leave it to itself or have it cleared away."""

from abeyance import (
    admitted,
    deactivated,
    evicted,
    extended,
    gone,
    has_workload,
    job,
    pending,
    preempted,
    reserved,
    running,
    sentinel,
    timeouts,
    with_optional_features,
    workload,
)

pytestmark = [extended, with_optional_features]

KUEUE = "kueue.x-k8s.io/"


def annotate(subject, key, value):
    subject.patch({"metadata": {"annotations": {KUEUE + key: value}}})


def test_gated_job_waits_until_its_last_gate_is_lifted(cluster, kueue):
    """A job that controllers have gated gets no quota until all have let go. A gate can be removed, but not added."""
    queue, gated_by = kueue.queue(cpu=1), "admission-gated-by"
    with cluster.refuses(gated_by):
        cluster.create(job(queue, annotations={KUEUE + gated_by: "no-domain"}))
    work = cluster.create(job(queue, annotations={KUEUE + gated_by: "example.com/one,example.com/two"}))
    cluster.eventually(has_workload(work))
    with cluster.refuses(gated_by):
        annotate(work, gated_by, "example.com/one,example.com/three")

    annotate(work, gated_by, "example.com/two")
    cluster.never(reserved(work), until=sentinel())
    annotate(work, gated_by, None)
    cluster.eventually(running(work))


def test_boost_counts_as_priority(cluster, kueue):
    """A boost spares a Workload that would have been the victim, and lets one preempt that could not have."""
    queue = kueue.queue(cpu=2, preemption={"withinClusterQueue": "LowerPriority"})
    spared, victim = (cluster.create(workload(queue, "1", priority=rank)) for rank in (1, 2))
    cluster.eventually(admitted(spared) & admitted(victim))
    with cluster.refuses("valid signed integer"):
        annotate(spared, "priority-boost", "much")
    annotate(spared, "priority-boost", "2")
    cluster.eventually(pending(late := cluster.create(workload(queue, "1"))))

    annotate(late, "priority-boost", "5")
    cluster.never(evicted(spared), until=preempted(victim))
    victim.delete()
    cluster.never(evicted(spared), until=admitted(late))


def test_only_what_kueue_has_deactivated_is_cleared_away(cluster, kueue):
    """A job that has run out of time is deleted after afterDeactivatedByKueue. One that its owner stopped is kept."""
    queue = kueue.queue(cpu=1)
    paused = cluster.create(job(queue))
    cluster.eventually(running(paused))
    paused.workload().patch({"spec": {"active": False}})
    cluster.eventually(deactivated(paused) & ~reserved(paused))

    overdue = cluster.create(job(queue, labels={KUEUE + "max-exec-time-seconds": "1"}))
    cluster.never(gone(paused), until=gone(overdue))


def test_job_in_an_unmanaged_namespace_is_not_queued(cluster, kueue):
    """Outside managedJobsNamespaceSelector a job gets no Workload, although it names a queue."""
    outside = cluster.add_namespace("outside", labels={"example.com/unmanaged": "true"})
    work = cluster.create(job(kueue.queue(cpu=1, namespace=outside)))
    cluster.never(has_workload(work), until=sentinel())


def test_default_queue_takes_no_job_of_an_unmanaged_namespace(cluster, kueue):
    """Outside managedJobsNamespaceSelector a job that names no queue runs, although a LocalQueue is called default."""
    outside = cluster.add_namespace("outside", labels={"example.com/unmanaged": "true"})
    kueue.queue(cpu=0, name="default", namespace=outside)
    unqueued = job()
    unqueued["metadata"]["namespace"] = outside
    cluster.eventually(running(cluster.create(unqueued)), within=timeouts.RELAYED)
