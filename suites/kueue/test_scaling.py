"""What an elastic job may take as it grows, and what it gives back as it shrinks."""

from abeyance import (
    GPU,
    Node,
    admitted,
    declined,
    dig,
    evicted,
    extended,
    finished,
    has_pod,
    job,
    kueue_object,
    nodes,
    pending,
    pod_template,
    preempted,
    reserved,
    running,
    sentinel,
    suspended,
    timeouts,
    with_optional_features,
)

pytestmark = [extended, with_optional_features]

KUEUE, HOST = "kueue.x-k8s.io/", "kubernetes.io/hostname"


def elastic(queue, **options):
    return job(queue, annotations={KUEUE + "elastic-job": "true"}, spec={"completions": 10}, **options)


def resize(work, pods):
    work.patch({"spec": {"parallelism": pods}})


def waiting_pod(work):
    return has_pod(work, "that is gated", lambda obj: dig(obj, "spec", "schedulingGates"))


def test_job_grows_and_shrinks_without_stopping(cluster, kueue):
    """A job grows up to its quota with no pod restarted. Pods beyond that wait, and shrinking frees quota at once."""
    queue = kueue.queue(cpu="300m")
    work = cluster.create(elastic(queue))
    cluster.eventually(running(work))
    first, (eldest,) = work.workload(), work.pods()

    resize(work, 3)
    cluster.never(suspended(work) | ~running(eldest), until=running(work, 3) & finished(first))
    resize(work, 4)
    cluster.eventually(waiting_pod(work))
    cluster.never(suspended(work) | running(work, 4), until=declined(work, "quota"))

    resize(work, 1)
    cluster.never(suspended(work), until=running(cluster.create(job(queue, pods=2)), 2) & running(work, 1))


def test_job_grows_only_in_its_own_flavor(cluster, kueue):
    """A job whose flavor is full waits for room there, although the queue's next flavor could hold all of it."""
    own, other = kueue.flavor("own"), kueue.flavor("other")
    queue = kueue.queue({own: {"cpu": "100m"}, other: {"cpu": 1}})
    work = cluster.create(elastic(queue))
    cluster.eventually(admitted(work, flavor=own) & running(work))

    resize(work, 2)
    cluster.never(admitted(work, flavor=other), until=declined(work))
    kueue.set_quota(queue, {own: {"cpu": "200m"}, other: {"cpu": 1}})
    cluster.eventually(admitted(work, flavor=own, pods=2) & running(work, 2))


def test_grown_job_preempts_and_is_preempted(cluster, kueue):
    """A job preempts to grow. When it is preempted in turn it stops whole, and later resumes at its new size."""
    queue = kueue.queue(cpu="200m", preemption={"withinClusterQueue": "LowerPriority"})
    low, work = cluster.create(job(queue)), cluster.create(elastic(queue, priority=kueue.priority(1)))
    cluster.eventually(running(low) & running(work))

    resize(work, 2)
    cluster.never(evicted(work), until=preempted(low) & running(work, 2))
    low.delete()
    high = cluster.create(job(queue, priority=kueue.priority(2)))
    cluster.eventually(running(high) & suspended(work) & ~has_pod(work))

    high.succeed()
    cluster.eventually(running(work, 2), within=timeouts.RELAYED)


def test_new_pods_wait_for_the_checks_of_their_slice(cluster, kueue):
    """The pods that a job adds stay gated until its new slice has passed the queue's admission checks."""
    check = kueue.check()
    work = cluster.create(elastic(kueue.queue(cpu=1, checks=[check])))
    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work))

    resize(work, 2)
    cluster.eventually(waiting_pod(work))
    cluster.never(running(work, 2), until=sentinel())
    cluster.eventually(reserved(work.workload()))
    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work, 2))


@nodes(Node(name="gpu", count=3, resources={GPU: "1"}))
def test_job_grows_onto_free_nodes_of_a_topology(cluster, kueue):
    """Under a topology a job keeps its node and gains others, as long as there are any. It may not ask for a level."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": HOST}]))
    queue = kueue.queue({kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology): {GPU: 8}})

    def asking(how, value):
        return elastic(queue, template=pod_template(cpu=None, gpus=1, annotations={f"{KUEUE}podset-{how}": value}))

    for how in ("required-topology", "preferred-topology"):
        with cluster.refuses("not supported with elastic"):
            cluster.create(asking(how, HOST))
    work = cluster.create(asking("unconstrained-topology", "true"))
    cluster.eventually(running(work))
    (eldest,) = work.pods()

    resize(work, 3)
    lost = has_pod(work, "that has failed", lambda obj: dig(obj, "status", "phase") == "Failed")
    cluster.eventually(lost | running(work, 3))
    cluster.never(lost | ~running(eldest), until=sentinel())
    resize(work, 4)
    cluster.never(evicted(work) | ~running(work, 3), until=pending(work, "topology"))
