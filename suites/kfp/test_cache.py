"""What hits the cache, and what must miss it."""

from abeyance import PIPELINES, TaskState, core, environment, extended

pytestmark = environment(PIPELINES)

EXECUTED, CACHED = TaskState.EXECUTED, TaskState.CACHED


@core
def test_changed_input_misses_the_cache(kfp):
    """Only the task that takes it runs again."""
    assert kfp.run("side_by_side", {"word": "first"}).finish() == "SUCCEEDED"

    run = kfp.run("side_by_side", {"word": "second"})

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"echo": EXECUTED, "constant": CACHED}


@core
def test_task_with_caching_off_runs_each_time(kfp):
    """Its neighbour, whose caching is on, does not."""
    assert kfp.run("side_by_side", cache_echo=False).finish() == "SUCCEEDED"

    run = kfp.run("side_by_side", cache_echo=False)

    assert run.finish() == "SUCCEEDED"
    assert run.tasks() == {"echo": EXECUTED, "constant": CACHED}


@extended
def test_changed_environment_misses_the_cache(kfp):
    """A task whose variable has changed runs again, and its consumer gets the new value."""
    assert kfp.run("relay", suffix="-old").finish() == "SUCCEEDED"

    run = kfp.run("relay", suffix="-new")

    assert run.finish() == "SUCCEEDED"
    assert run.tasks()["produce"] == EXECUTED
    assert "got parameter hello-new" in run.output("consume")


@extended
def test_run_with_caching_off_runs_its_nested_tasks(kfp):
    """`enable_caching=False` covers the whole run."""
    assert kfp.run("nested").finish() == "SUCCEEDED"

    run = kfp.run("nested", caching=False)

    assert run.finish() == "SUCCEEDED"
    assert run.tasks()["outer"] == EXECUTED
    assert run.tasks()["within/inner"] == EXECUTED
