"""Kinds that cannot be suspended have pods on the manager too. Those stay gated while their copies run."""

from abeyance import core, on_multikueue, synced
from abeyance.systems.jobs.work import Work
from abeyance.systems.multikueue.scenario.conditions import is_idle, runs_pods
from abeyance.systems.multikueue.scenario.kinds import each_gated_kind

pytestmark = on_multikueue


@core
@each_gated_kind
def test_gated_job_runs_on_a_worker_only(cluster, multikueue, build):
    """All of a job's pods run on the worker and none on the manager, until deleting it there clears the worker.

    Where each pod is dispatched by itself, the manager's gated pod takes the status of its copy.
    """
    worker = multikueue.workers[0]
    queue = multikueue.queue(worker)
    work = Work(cluster.create(build(queue)), queue)
    cluster.eventually(work.is_admitted())
    size = work.size()
    worker.cluster.eventually(runs_pods(worker.kueue, size))

    if work.workload_per_pod:
        cluster.eventually(runs_pods(multikueue.kueue, size))
    for each in work.workloads():
        cluster.never(work.has_free_pod(), until=synced(each))

    work.delete()
    worker.cluster.eventually(is_idle(worker.kueue))
