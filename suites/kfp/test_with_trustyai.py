"""Kueue, TrustyAI and KFP on one cluster."""

from abeyance import (
    GPU,
    GPU_NODE,
    KFP,
    WITH_JOB_MANAGER,
    TaskState,
    declined,
    environment,
    extended,
    has_pod,
    lm_eval_job,
    nodes,
    running,
    succeeded,
    timeouts,
)


@extended
@environment(*WITH_JOB_MANAGER.components, KFP())
@nodes(GPU_NODE)
def test_evaluation_and_pipeline_step_take_turns_at_one_gpu(cluster, kfp, kueue):
    """The node has room for both, and the quota for one: an evaluation, then the step, then another evaluation."""
    kfp.set_gpus(2)
    for_steps = kfp.queue(kueue, gpus=1, queueingStrategy="StrictFIFO")
    for_evaluations = kueue.local_queue(for_steps.cluster_queue)
    first = cluster.create(lm_eval_job(for_evaluations, gpus=1))
    cluster.eventually(running(first))

    run = kfp.run("one_step", gpus=1, queue=for_steps.name)
    run.reaches("work", TaskState.WAITING, GPU)
    (step,) = run.executors("work")
    step.workload().await_older()
    second = cluster.create(lm_eval_job(for_evaluations, gpus=1))
    cluster.never(has_pod(step), until=declined(step, GPU))

    first.succeed()
    cluster.never(has_pod(second), until=succeeded(step), within=timeouts.PIPELINE)

    second.succeed()
    cluster.eventually(succeeded(first) & succeeded(second))
    assert run.finish() == "SUCCEEDED"
