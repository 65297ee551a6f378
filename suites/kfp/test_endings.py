"""Runs that fail, are tried again, are terminated, or cannot start."""

from abeyance import (
    GPU,
    GPU_NODE,
    PIPELINES,
    TaskState,
    alone,
    core,
    environment,
    extended,
    gate,
    nodes,
    satisfies,
    timeouts,
)

pytestmark = environment(PIPELINES)

EXECUTED, FAILED, NOT_STARTED = TaskState.EXECUTED, TaskState.FAILED, TaskState.NOT_STARTED
FOR_EVER = "sleep 3600"


@core
@gate
def test_failed_task_fails_the_run(kfp):
    """What depends on it never starts."""
    run = kfp.run("failing")

    assert run.finish() == "FAILED"
    assert run.tasks() == {"breaks": FAILED, "follows": NOT_STARTED}


@core
def test_exit_handler_runs_and_hides_no_failure(kfp):
    """The exit task succeeds, and the run still fails."""
    run = kfp.run("failing", exit_handler=True)

    assert run.finish() == "FAILED"
    assert run.tasks() == {"exit-handler-1/breaks": FAILED, "exit-handler-1/follows": NOT_STARTED, "tidy": EXECUTED}


@core
def test_failing_task_is_retried_as_often_as_it_asks(kfp):
    """Two retries make three executors."""
    run = kfp.run("one_step", script="false", retry=2)

    assert run.finish() == "FAILED"
    assert len(run.executors("work")) == 3


@core
@nodes(GPU_NODE)
def test_deleted_executor_is_replaced(kfp):
    """Losing a pod is no failure of its task."""
    run = kfp.run("one_step", gpus=1)
    run.reaches("work", TaskState.UNSCHEDULABLE, f"Insufficient {GPU}")
    (lost,) = run.executors("work")

    lost.delete()
    kfp.set_gpus(1)

    assert run.finish() == "SUCCEEDED"
    assert len(run.executors("work")) == 2


@core
def test_terminating_a_run_stops_its_executor(cluster, kfp):
    """The run ends without success, and no executor takes the place of the one that was stopped."""
    run = kfp.run("one_step", script=FOR_EVER)
    run.reaches("work", TaskState.RUNNING)

    run.terminate()

    assert run.finish() in ("FAILED", "CANCELED")
    (executor,) = run.executors("work")
    cluster.eventually(~satisfies(executor, "is running", lambda pod: pod["status"]["phase"] == "Running"))


@extended
@alone
def test_termination_is_in_the_runs_history_at_once(kfp):
    """The call that sets the state records it too. The paused agent cannot do so in its stead."""
    run = kfp.run("one_step", script=FOR_EVER)
    run.reaches("work", TaskState.RUNNING)
    run.reports("is running", lambda answer: answer["state"] == "RUNNING")

    with kfp.pause_agent():
        run.terminate()
        answer = run.ask()

    assert answer["state"] == "CANCELING"
    assert "CANCELING" in answer["states"]


@extended
def test_run_says_why_its_task_fits_no_node(cluster, kfp):
    """The scheduler's reason, which the Workflow has, reaches the API."""
    reason = "Insufficient cpu"
    run = kfp.run("one_step", cpu_request="4096")
    run.reaches("work", TaskState.UNSCHEDULABLE, reason)
    cluster.eventually(run.says(reason))

    run.reports("fits no node", lambda answer: reason in str(answer["errors"]), within=timeouts.RELAYED)
