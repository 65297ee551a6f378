"""A run that asks for GPUs, on a node that has them, loses them and gets them back."""

from abeyance import GPU, GPU_NODE, PIPELINES, TaskState, core, environment, extended, gate, nodes

pytestmark = [environment(PIPELINES), nodes(GPU_NODE)]

EXECUTED, CACHED, UNSCHEDULABLE = TaskState.EXECUTED, TaskState.CACHED, TaskState.UNSCHEDULABLE


@core
@gate
def test_gpu_pipeline_runs_where_there_is_a_gpu(kfp):
    """Both steps get an executor, and the second has its GPU."""
    kfp.set_gpus(1)
    run = kfp.run("two_steps")

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"prepare": EXECUTED, "train": EXECUTED}
    assert "trained on prepared" in run.output("train")


@core
@gate
def test_cached_gpu_pipeline_succeeds_with_the_gpu_gone(kfp):
    """A second run succeeds with no executor at all, so the missing GPU is never noticed."""
    kfp.set_gpus(1)
    assert kfp.run("two_steps").finish() == "SUCCEEDED"

    kfp.set_gpus(0)
    run = kfp.run("two_steps")

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"prepare": CACHED, "train": CACHED}
    assert run.executors("prepare") + run.executors("train") == []


@core
def test_uncached_gpu_pipeline_waits_with_the_gpu_gone(cluster, kfp):
    """With caching off, the same second run gets as far as an executor that fits no node."""
    kfp.set_gpus(1)
    assert kfp.run("two_steps").finish() == "SUCCEEDED"

    kfp.set_gpus(0)
    run = kfp.run("two_steps", caching=False)

    run.reaches("train", UNSCHEDULABLE, f"Insufficient {GPU}")
    cluster.eventually(run.says(f"Insufficient {GPU}"))
    assert run.tasks() == {"prepare": EXECUTED, "train": UNSCHEDULABLE}
    assert run.ask()["state"] == "RUNNING"


@core
def test_waiting_gpu_pipeline_finishes_when_the_gpu_is_back(kfp):
    """The executor that waited is the one that runs."""
    run = kfp.run("two_steps")
    run.reaches("train", UNSCHEDULABLE, f"Insufficient {GPU}")

    kfp.set_gpus(1)

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"prepare": EXECUTED, "train": EXECUTED}
    assert len(run.executors("train")) == 1


@core
def test_task_that_wants_more_gpus_than_exist_waits(kfp):
    """It is not given fewer."""
    kfp.set_gpus(1)
    run = kfp.run("one_step", gpus=2)

    run.reaches("work", UNSCHEDULABLE, f"Insufficient {GPU}")
    assert run.ask()["state"] == "RUNNING"


@extended
def test_gpu_task_is_served_from_an_entry_made_without_a_gpu(kfp):
    """The cache's key leaves resources out. That is upstream's design, so it earns a notice."""
    assert kfp.run("one_step").finish() == "SUCCEEDED"

    run = kfp.run("one_step", gpus=64)

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"work": CACHED}
