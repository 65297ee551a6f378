"""A queued evaluation runs where its flavor and its own affinity say."""

from abeyance import (
    GPU,
    WITH_JOB_MANAGER,
    Node,
    NodeWith,
    admitted,
    blocked_by,
    core,
    dig,
    environment,
    evaluation_sentinel,
    extended,
    gone,
    has_pod,
    has_workload,
    lm_eval_job,
    nodes,
    running,
)

pytestmark = [environment(WITH_JOB_MANAGER), blocked_by("T3", "T4")]

ACCELERATOR = Node(name="accelerator", resources={GPU: "4"}, labels={"abeyance.dev/accelerator": "gpu"})


@core
@nodes(NodeWith(name="first"), ACCELERATOR)
def test_evaluation_lands_on_the_nodes_of_its_flavor(cluster, kueue):
    """An evaluation's pod is confined to the nodes that its flavor names."""
    flavor = kueue.flavor(nodeLabels=ACCELERATOR.labels)
    job = cluster.create(lm_eval_job(kueue.queue({flavor: {"cpu": "100m"}})))
    cluster.eventually(admitted(job, flavor=flavor) & running(job))

    assert job.pods()[0].read()["spec"]["nodeName"] in cluster.nodes.names["accelerator"]


@core
@nodes(ACCELERATOR)
def test_gpu_evaluations_take_turns_on_gpu_quota(cluster, kueue):
    """A second GPU evaluation waits for the first one's quota, though the node has GPUs to spare."""
    queue = kueue.queue(cpu=1, gpus=2)
    first = cluster.create(lm_eval_job(queue, gpus=2))
    cluster.eventually(running(first))
    second = cluster.create(lm_eval_job(queue, gpus=1))
    cluster.never(has_pod(second), until=evaluation_sentinel())

    first.fail()
    cluster.eventually(running(second))


@extended
def test_admission_keeps_the_affinity_of_an_evaluation(cluster, kueue):
    """An evaluation's own node affinity is still on its pod after admission."""
    linux = {"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [linux]}}}
    job = cluster.create(lm_eval_job(kueue.queue(cpu="100m"), affinity=affinity))

    lost = has_pod(job, "without its affinity", lambda pod: "kubernetes.io/os" not in str(dig(pod, "spec", "affinity")))
    cluster.never(lost, until=has_pod(job))


@extended
def test_evaluation_runs_on_a_flavor_with_tolerations(cluster, kueue):
    """An evaluation admitted to a flavor with tolerations keeps its Workload, and runs."""
    flavor = kueue.flavor(tolerations=[{"key": "reserved", "operator": "Exists", "effect": "NoSchedule"}])
    job = cluster.create(lm_eval_job(kueue.queue({flavor: {"cpu": "100m"}})))
    cluster.eventually(has_workload(job))
    cluster.never(gone(job.workload()), until=evaluation_sentinel())
    cluster.eventually(running(job))
