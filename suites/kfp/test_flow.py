"""Data and control between tasks."""

from abeyance import PIPELINES, TaskState, core, environment, extended, gate

pytestmark = environment(PIPELINES)

EXECUTED = TaskState.EXECUTED


@core
@gate
def test_parameter_and_artifact_reach_the_next_task(kfp):
    """The one goes through ML Metadata, and the other through the object store."""
    run = kfp.run("relay", {"word": "baton"})

    assert run.finish() == "SUCCEEDED"
    assert "got parameter baton and artifact baton" in run.output("consume")


@core
def test_false_condition_skips_its_task(kfp):
    """The run succeeds, and the account tells a skipped task from a cached one."""
    run = kfp.run("branches", {"coin": "heads"})

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"condition-1/heads": EXECUTED, "condition-2/tails": TaskState.SKIPPED}


@extended
def test_loop_runs_each_item_before_what_follows(kfp):
    """Each iteration has an executor of its own, with its own item."""
    run = kfp.run("loop")

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"for-loop-2/0/echo": EXECUTED, "for-loop-2/1/echo": EXECUTED, "after": EXECUTED}
    assert "two" in run.output("for-loop-2/1/echo").splitlines()
