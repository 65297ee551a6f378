"""A job that is queued on the manager runs on one of its workers."""

from abeyance import (
    GPU,
    NodeWith,
    admitted,
    condition,
    core,
    deactivated,
    dig,
    extended,
    failed,
    finished,
    gate,
    gone,
    has_status,
    has_workload,
    job,
    mirrors,
    nodes,
    nudge,
    offered,
    on_multikueue,
    pending,
    reserved,
    running,
    succeeded,
    synced,
)
from abeyance.systems.multikueue.scenario.kinds import each_finishing_kind

pytestmark = on_multikueue


@core
@each_finishing_kind
def test_success_on_a_worker_reaches_the_manager(cluster, multikueue, build):
    """A job runs on a worker, succeeds on the manager as it does there, and its copies are then removed."""
    work, copy = multikueue.run(build(multikueue.queue()))

    copy.succeed()
    cluster.eventually(succeeded(work) & finished(work, "Succeeded"))
    copy.cluster.eventually(gone(copy) & ~offered(work, multikueue.worker_of(copy)))


@core
@each_finishing_kind
def test_failure_on_a_worker_reaches_the_manager(cluster, multikueue, build):
    """A job that fails on its worker fails on the manager, and its copy is then removed."""
    work, copy = multikueue.run(build(multikueue.queue()))

    copy.fail()
    if copy.job_kind.polls:
        copy.cluster.eventually(~running(copy))
        nudge(copy)
    cluster.eventually(failed(work) & finished(work, "Failed"))
    copy.cluster.eventually(gone(copy))


@core
@gate
def test_progress_on_a_worker_reaches_the_manager(cluster, multikueue):
    """The manager's Job counts the pods that have succeeded on the worker, and those that are still active."""
    work, copy = multikueue.run(job(multikueue.queue(), pods=2))

    copy.succeed(1)
    cluster.eventually(has_status(work, succeeded=1, active=1) & mirrors(work, copy))


@core
def test_first_worker_with_room_gets_the_job(cluster, multikueue):
    """A job waits on every worker, runs on the one that gets quota, and is withdrawn from the other."""
    full, free = multikueue.pair()
    queue = multikueue.queue(full, free, worker_cpu=0)
    work = cluster.create(job(queue))
    for worker in full, free:
        worker.cluster.eventually(offered(work, worker, "that is pending", lambda wl: condition(wl, "QuotaReserved")))
    cluster.never(admitted(work), until=synced(work))

    free.kueue.set_quota(queue.on[free], cpu=1)
    assert multikueue.running_copy(work).cluster is free.cluster
    full.cluster.eventually(~offered(work, full))


@core
def test_second_job_goes_to_the_other_worker(cluster, multikueue):
    """With room for one job on each worker, two jobs run on different workers."""
    queue = multikueue.queue(*multikueue.pair(), worker_cpu="100m")
    _, first = multikueue.run(job(queue))
    _, second = multikueue.run(job(queue))

    assert first.cluster is not second.cluster


@core
@gate
def test_nothing_is_dispatched_without_quota_on_the_manager(cluster, multikueue):
    """A worker with room hears nothing of a job until the manager has quota for it."""
    worker = multikueue.workers[0]
    queue = multikueue.queue(worker, cpu=0)
    work = cluster.create(job(queue))
    cluster.eventually(pending(work, "quota"))
    worker.cluster.never(offered(work, worker), until=synced(work))
    multikueue.survey()

    multikueue.kueue.set_quota(queue, cpu=1)
    multikueue.running_copy(work)


@core
@gate
def test_dispatch_waits_for_the_managers_other_checks(cluster, kueue, multikueue):
    """A job is not sent to a worker while another admission check on the manager is pending."""
    worker, check = multikueue.workers[0], kueue.check()
    work = cluster.create(job(multikueue.queue(worker, checks=[check])))
    cluster.eventually(reserved(work))
    worker.cluster.never(offered(work, worker), until=synced(work))

    kueue.answer(check, work, "Ready")
    multikueue.running_copy(work)


@core
@nodes(NodeWith(name="gpu", resources={GPU: "1"}))
def test_gpu_job_goes_to_the_worker_with_gpus(cluster, multikueue):
    """A job that asks for a GPU runs on a GPU node of the one worker that has quota for it."""
    equipped = multikueue.worker_with("gpu")
    queue = multikueue.queue(gpus=1)
    flavor = equipped.kueue.flavor(tolerations=equipped.cluster.groups["gpu"].tolerations())
    equipped.kueue.set_quota(queue.on[equipped], {flavor: {"cpu": 1, GPU: 1}})

    _, copy = multikueue.run(job(queue, gpus=1))
    assert copy.cluster is equipped.cluster
    assert dig(copy.pods()[0].read(), "spec", "nodeName") in equipped.cluster.nodes.names["gpu"]


@extended
def test_priority_travels_with_the_workload(cluster, kueue, multikueue):
    """The copy of a Workload has the priority that the manager gave it, although the worker lacks that class."""
    worker = multikueue.workers[0]
    work = cluster.create(job(multikueue.queue(worker), priority=kueue.priority(77)))

    worker.cluster.eventually(offered(work, worker, "of priority 77", lambda wl: dig(wl, "spec", "priority") == 77))


@extended
def test_manager_runs_the_jobs_of_a_plain_queue_itself(cluster, kueue, multikueue):
    """A job in a queue with no MultiKueue check runs on the manager, and no worker hears of it."""
    worker = multikueue.workers[0]
    multikueue.queue(worker)
    work = cluster.create(job(kueue.queue(cpu=1)))
    cluster.eventually(running(work))

    worker.cluster.never(offered(work, worker), until=synced(work))


@extended
def test_job_that_names_another_controller_is_rejected(cluster, multikueue):
    """A Job that is not left to MultiKueue is deactivated in a MultiKueue queue, and no worker hears of it."""
    worker = multikueue.workers[0]
    work = cluster.create(job(multikueue.queue(worker), spec={"managedBy": "example.com/other"}))

    worker.cluster.never(offered(work, worker), until=deactivated(work))


@core
@gate
def test_namesake_on_a_worker_is_left_alone(cluster, multikueue):
    """A worker's own Job survives when a Job of the same name is queued on the manager."""
    worker = multikueue.workers[0]
    queue = multikueue.queue(worker, cpu=0)
    native = worker.cluster.create(job(name="namesake"))
    worker.cluster.eventually(running(native))

    work = cluster.create(job(queue, name="namesake"))
    cluster.eventually(
        pending(work) & has_workload(work, "with a check", lambda wl: dig(wl, "status", "admissionChecks"))
    )
    worker.cluster.never(gone(native), until=synced(work))
