"""What is special to TrainJobs: a runtime describes their pods, and the job overrides parts of it."""

from abeyance import (
    Node,
    admitted,
    extended,
    has_pod,
    job,
    nodes,
    pending,
    pod_template,
    reserved,
    running,
    timeouts,
    train_job,
    training_runtime,
)
from abeyance.systems.jobs.marks import for_kinds
from abeyance.systems.jobs.work import Work

pytestmark = [extended, for_kinds("TrainJob")]

KUEUE, POOL = "kueue.x-k8s.io/", "abeyance.dev/pool"


def patching_trainer(template):
    """A TrainJob's `runtimePatches`, for its trainer's pod template."""
    steps = [{"name": "node", "template": {"spec": {"template": template}}}]
    return [{"manager": "abeyance.dev/user", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": steps}}}}]


def test_overrides_of_a_cluster_wide_runtime_are_charged(cluster, kueue):
    """A TrainJob is charged for its own number of nodes and their resources, and for its runtime's other steps."""
    queue = kueue.queue(cpu=1)
    runtime = training_runtime(cluster, cluster_wide=True, helper=pod_template(cpu="50m"))
    trainer = {"numNodes": 3, "resourcesPerNode": {"requests": {"cpu": "200m"}}}
    work = Work(cluster.create(train_job(queue, runtime, trainer=trainer)), queue)
    cluster.eventually(admitted(work, pods=4) & running(work, 4))
    cluster.eventually(work.is_charged_for_its_pods(queue.cluster_queue), within=timeouts.PROMPT)


@nodes(Node(name="red", labels={POOL: "red"}), Node(name="blue", labels={POOL: "blue"}))
def test_own_patch_picks_the_flavor(cluster, kueue):
    """A node selector in a TrainJob's own runtime patch rules out the flavors that contradict it."""
    red, blue = (kueue.flavor(each, nodeLabels={POOL: each}) for each in ("red", "blue"))
    queue = kueue.queue({red: {"cpu": 1}, blue: {"cpu": 1}})
    patches = patching_trainer({"spec": {"nodeSelector": {POOL: "blue"}}})
    work = cluster.create(train_job(queue, training_runtime(cluster), runtimePatches=patches))
    cluster.eventually(admitted(work, flavor=blue) & running(work, 1, on=cluster.nodes.names["blue"]))


@nodes(Node(name="red", labels={POOL: "red"}), Node(name="blue", labels={POOL: "blue"}))
def test_stopped_train_job_forgets_its_flavor(cluster, kueue):
    """A TrainJob that has run on one flavor, and is admitted again on another, moves there."""
    red, blue = (kueue.flavor(each, nodeLabels={POOL: each}) for each in ("red", "blue"))
    queue = kueue.queue({red: {"cpu": 1}, blue: {"cpu": 0}})
    work = cluster.create(train_job(queue, training_runtime(cluster)))
    cluster.eventually(running(work, 1, on=cluster.nodes.names["red"]))

    work.workload().patch({"spec": {"active": False}})
    cluster.eventually(~reserved(work) & ~has_pod(work))
    kueue.set_quota(queue, {red: {"cpu": 0}, blue: {"cpu": 1}})
    work.workload().patch({"spec": {"active": True}})
    cluster.eventually(admitted(work, flavor=blue) & running(work, 1, on=cluster.nodes.names["blue"]))


def test_finished_step_returns_its_quota(cluster, kueue):
    """Once a step of a TrainJob has succeeded, its quota goes to the next job while the trainer runs on."""
    queue = kueue.queue(cpu="200m")
    work = cluster.create(train_job(queue, training_runtime(cluster, helper=pod_template())))
    cluster.eventually(running(work, 2))
    rival = cluster.create(job(queue, name="rival"))
    cluster.never(reserved(rival), until=pending(rival, "quota"))

    work.succeed(1)
    cluster.eventually(running(rival) & running(work, 1) & admitted(work))


def test_malformed_train_jobs_are_refused(cluster, kueue):
    """Kueue checks a TrainJob's queue, and the topology annotations of its runtime and of its patches."""
    queue, runtime = kueue.queue(cpu=1), training_runtime(cluster)
    sliced = {f"{KUEUE}podset-slice-required-topology": "kubernetes.io/hostname", f"{KUEUE}podset-slice-size": "2"}
    for message, annotations in [
        ("required-topology.*runtimePatches", {f"{KUEUE}podset-required-topology": "not a label"}),
        ("greater than pod set count", sliced),
    ]:
        with cluster.refuses(message):
            cluster.create(
                train_job(queue, runtime, runtimePatches=patching_trainer({"metadata": {"annotations": annotations}}))
            )

    work = cluster.create(train_job(queue, runtime))
    cluster.eventually(running(work))
    with cluster.refuses("queue-name.*immutable"):
        work.patch({"metadata": {"labels": {f"{KUEUE}queue-name": "another"}}})
