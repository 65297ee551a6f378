"""Kueue stops or restarts, on the manager or on a worker, while a job is in flight."""

from abeyance import (
    Need,
    alone,
    core,
    extended,
    finished,
    gone,
    is_true,
    job,
    needs,
    offered,
    on_multikueue,
    succeeded,
    suspended,
    synced,
)

pytestmark = [on_multikueue, alone, needs(Need.OPERATOR_CONTROL)]


@core
def test_restarted_manager_takes_up_its_jobs(cluster, kueue, multikueue):
    """After a crash the manager collects the result of a job that ended meanwhile, and lets another run on."""
    queue = multikueue.queue()
    short, short_copy = multikueue.run(job(queue))
    long, long_copy = multikueue.run(job(queue))

    with kueue.operator.killed():
        short_copy.succeed()
        short_copy.cluster.eventually(succeeded(short_copy))

    cluster.eventually(succeeded(short) & finished(short))
    long_copy.cluster.never(gone(long_copy) | suspended(long_copy), until=synced(long))
    long_copy.succeed()
    cluster.eventually(succeeded(long))


@extended
def test_two_admitting_workers_yield_one_copy(cluster, kueue, multikueue):
    """When both workers admit a job while the manager is frozen, it runs on one and is withdrawn from the other."""
    workers = multikueue.pair()
    queue = multikueue.queue(*workers, worker_cpu=0)
    work = cluster.create(job(queue))
    admits = {each: offered(work, each, "that is admitted", lambda wl: is_true(wl, "Admitted")) for each in workers}
    for worker in workers:
        worker.cluster.eventually(offered(work, worker))

    with kueue.operator.paused():
        for worker in workers:
            worker.kueue.set_quota(queue.on[worker], cpu=1)
            worker.cluster.eventually(admits[worker])

    copy = multikueue.running_copy(work)
    loser = next(each for each in workers if each.cluster is not copy.cluster)
    loser.cluster.eventually(~offered(work, loser))
