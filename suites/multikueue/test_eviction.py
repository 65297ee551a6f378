"""A dispatched job is deleted, deactivated or preempted, on the manager or on its worker."""

from abeyance import (
    Kueue,
    await_sync,
    blocked_by,
    core,
    each_job_kind,
    evicted,
    extended,
    gate,
    gone,
    has_pod,
    job,
    offered,
    on_impatient_multikueue,
    on_multikueue,
    preempted,
    relies_on,
    reserved,
    running,
    started,
    suspended,
    timeouts,
)

pytestmark = on_multikueue

PREEMPTING = {"withinClusterQueue": "LowerPriority"}


@core
@each_job_kind
def test_deletion_on_the_manager_reaches_the_worker(multikueue, build):
    """Deleting a job on the manager removes its copy, the copy's Workload and its pods."""
    work, copy = multikueue.run(build(multikueue.queue()))
    dispatched = offered(work, multikueue.worker_of(copy))

    work.delete()
    copy.cluster.eventually(gone(copy) & ~dispatched & ~has_pod(copy))


@extended
@on_impatient_multikueue  # v0.17.0 takes a missing copy for a lost worker, and waits out the timeout.
def test_copy_deleted_on_the_worker_is_replaced(cluster, multikueue):
    """A job whose copy is deleted on the worker runs again."""
    work, copy = multikueue.run(job(multikueue.queue()))
    await_sync(work)
    cluster.eventually(started(work))

    copy.delete()
    cluster.eventually(~reserved(work))
    multikueue.running_copy(work, besides=copy)


@core
@gate
def test_deactivation_on_the_manager_stops_the_copy(cluster, multikueue):
    """A Workload that is deactivated on the manager leaves its worker and gives back its quota, until reactivated."""
    work, copy = multikueue.run(job(multikueue.queue()))
    await_sync(work)
    cluster.eventually(started(work))

    work.workload().patch({"spec": {"active": False}})
    cluster.eventually(suspended(work))
    cluster.eventually(~reserved(work), within=multikueue.patience(timeouts.RELAYED))
    copy.cluster.eventually(gone(copy) & ~has_pod(copy))

    work.workload().patch({"spec": {"active": True}})
    multikueue.running_copy(work, besides=copy)


@extended
@blocked_by("kueue-9338")
@relies_on(Kueue, featureGates={"MultiKueueRedoAdmissionOnEvictionInWorker": True})
def test_deactivation_on_the_worker_requeues_the_job(cluster, multikueue):
    """A job whose Workload is deactivated on the worker gives back the manager's quota, and is dispatched anew."""
    work, copy = multikueue.run(job(multikueue.queue()))
    await_sync(work)
    cluster.eventually(started(work))

    copy.workload().patch({"spec": {"active": False}})
    cluster.eventually(~reserved(work))
    multikueue.running_copy(work, besides=copy)


@core
def test_preemption_on_the_manager_stops_the_copy(cluster, kueue, multikueue):
    """An urgent job takes the manager's quota from a dispatched one, whose copy goes."""
    queue = multikueue.queue(cpu="100m", preemption=PREEMPTING)
    victim, copy = multikueue.run(job(queue))

    urgent = cluster.create(job(queue, priority=kueue.priority(100)))
    cluster.eventually(preempted(victim) & suspended(victim))
    multikueue.running_copy(urgent)
    copy.cluster.eventually(gone(copy) & ~has_pod(copy))


@core
@gate
@relies_on(Kueue, featureGates={"MultiKueueRedoAdmissionOnEvictionInWorker": True})
def test_preemption_on_the_worker_frees_the_managers_quota(cluster, multikueue):
    """When a worker preempts a dispatched job for one of its own, the manager evicts the job and requeues it."""
    worker = multikueue.workers[0]
    queue = multikueue.queue(worker, worker_cpu="100m", preemption=PREEMPTING)
    work, copy = multikueue.run(job(queue))
    await_sync(work)
    cluster.eventually(started(work))

    urgent = worker.cluster.create(job(queue.on[worker], name="urgent", priority=worker.kueue.priority(100)))
    worker.cluster.eventually(running(urgent))
    cluster.eventually(evicted(work))
    cluster.eventually(~reserved(work), within=multikueue.patience(timeouts.RELAYED))

    urgent.succeed()
    multikueue.running_copy(work, besides=copy)
