"""Executors that name a queue of Kueue's."""

from abeyance import (
    GPU,
    GPU_NODE,
    QUEUED_PIPELINES,
    Kueue,
    TaskState,
    admitted,
    core,
    declined,
    environment,
    extended,
    has_pod,
    job,
    nodes,
    relies_on,
    running,
    timeouts,
)

pytestmark = [
    environment(QUEUED_PIPELINES),
    nodes(GPU_NODE),
    relies_on(Kueue, integrations={"frameworks": ["pod"]}, manageJobsWithoutQueueName=False),
]


@core
def test_executor_waits_for_quota_and_then_runs(cluster, kfp, kueue):
    """The node has a GPU all along, so only the quota holds it back."""
    kfp.set_gpus(1)
    queue = kfp.queue(kueue, gpus=0)
    run = kfp.run("one_step", gpus=1, queue=queue.name)
    run.reaches("work", TaskState.WAITING, GPU)
    (executor,) = run.executors("work")
    cluster.never(has_pod(executor), until=declined(executor, GPU))

    kfp.set_quota(kueue, queue, gpus=1)

    cluster.eventually(admitted(executor))
    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"work": TaskState.EXECUTED}


@core
def test_cached_task_needs_no_quota(kfp, kueue):
    """With the quota gone a second run still succeeds: it has no executor, and so no Workload."""
    kfp.set_gpus(1)
    queue = kfp.queue(kueue, gpus=1)
    assert kfp.run("one_step", gpus=1, queue=queue.name).finish() == "SUCCEEDED"
    kfp.set_quota(kueue, queue, gpus=0)

    run = kfp.run("one_step", gpus=1, queue=queue.name)

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"work": TaskState.CACHED}
    assert run.executors("work") == []


@extended
def test_preempted_executor_gives_way_and_is_no_success(cluster, kfp, kueue):
    """Argo may replace it or fail the task, by which news it gets first. Either way the GPU goes to the urgent job."""
    kfp.set_gpus(1)
    queue = kfp.queue(kueue, gpus=1, preemption={"withinClusterQueue": "LowerPriority"})
    run = kfp.run("one_step", script="sleep 3600", gpus=1, queue=queue.name)
    run.reaches("work", TaskState.RUNNING)

    urgent = cluster.create(job(kueue.local_queue(queue.cluster_queue), gpus=1, priority=kueue.priority(100)))

    cluster.eventually(running(urgent), within=timeouts.PIPELINE)
    cluster.eventually(run.task_is("work", TaskState.WAITING) | run.task_is("work", TaskState.FAILED))
