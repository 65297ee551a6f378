"""A task's settings reach its executor."""

from abeyance import GPU, GPU_NODE, PIPELINES, Node, TaskState, core, environment, extended, nodes

pytestmark = environment(PIPELINES)


def resources(executor):
    return next(each for each in executor.first.object["spec"]["containers"] if each["name"] == "main")["resources"]


@core
def test_cpu_and_memory_reach_the_executor(kfp):
    """Requests and limits, each as it was written."""
    run = kfp.run("one_step", cpu_request="50m", cpu_limit="750m", memory_request="64Mi", memory_limit="256Mi")

    assert run.finish() == "SUCCEEDED"
    (executor,) = run.executors("work")
    assert resources(executor)["requests"] == {"cpu": "50m", "memory": "64Mi"}
    assert resources(executor)["limits"] == {"cpu": "750m", "memory": "256Mi"}


@core
@nodes(GPU_NODE)
def test_accelerators_reach_the_executor(kfp):
    """Any count will do, not only a power of two."""
    kfp.set_gpus(4)
    run = kfp.run("one_step", gpus=3)

    assert run.finish() == "SUCCEEDED"
    (executor,) = run.executors("work")
    assert resources(executor)["limits"][GPU] == "3"


@extended
def test_accelerator_limit_without_a_type_is_not_dropped(kfp):
    """A task that asks for an accelerator does not quietly succeed without one."""
    run = kfp.run("one_step", accelerator_limit=1)

    assert run.finish() == "FAILED"


@core
@nodes(Node(name="reserved", labels={"abeyance.dev/pool": "reserved"}, taints=["abeyance.dev/reserved=yes:NoSchedule"]))
def test_selector_and_toleration_reach_the_executor(cluster, kfp):
    """Without the toleration the task fits no node; with it, it runs on the one that it selects."""
    selector = {"abeyance.dev/pool": "reserved"}
    kfp.run("one_step", selector=selector).reaches("work", TaskState.UNSCHEDULABLE, "untolerated taint")

    run = kfp.run("one_step", selector=selector, tolerates="abeyance.dev/reserved")

    assert run.finish() == "SUCCEEDED"
    (executor,) = run.executors("work")
    assert selector.items() <= executor.first.object["spec"]["nodeSelector"].items()
    assert [executor.first.object["spec"]["nodeName"]] == cluster.nodes.names["reserved"]
