"""Behaviour that generated programs have found broken."""

from abeyance import (
    Kueue,
    Node,
    admitted,
    alone,
    declined,
    dig,
    environment,
    extended,
    finished,
    gone,
    has_status,
    has_workload,
    hold,
    job,
    kueue_object,
    nodes,
    pending,
    pod_template,
    relies_on,
    reserved,
    running,
    satisfies,
    sentinel,
    succeeded,
    timeouts,
    updating_status,
    workload,
)

pytestmark = extended

RACK = "abeyance.dev/rack"


def one_running_and_one_waiting(cluster, kueue):
    """Two jobs in LocalQueues of their own, with quota for one. Returns the first's LocalQueue, and both."""
    queue = kueue.queue(cpu="100m")
    own = kueue.local_queue(queue.cluster_queue)
    first = cluster.create(job(own))
    cluster.eventually(running(first))
    second = cluster.create(job(queue))
    cluster.never(reserved(second), until=declined(second))
    return own, first, second


def test_job_of_a_deleted_local_queue_hands_its_quota_on(cluster, kueue):
    """A waiting job gets the quota of one that ends, although that one's LocalQueue has been deleted."""
    doomed, first, second = one_running_and_one_waiting(cluster, kueue)
    doomed.delete()
    cluster.eventually(gone(doomed))
    cluster.never(reserved(second), until=sentinel())

    first.succeed()
    cluster.eventually(admitted(second), within=timeouts.PROMPT)


def test_drained_local_queue_hands_its_quota_on(cluster, kueue):
    """A waiting job gets the quota that another LocalQueue gives up when it is drained."""
    drained, first, second = one_running_and_one_waiting(cluster, kueue)
    cluster.never(reserved(second), until=sentinel())

    drained.patch({"spec": {"stopPolicy": "HoldAndDrain"}})
    cluster.eventually(~reserved(first))
    cluster.eventually(admitted(second), within=timeouts.PROMPT)


@alone
@environment(Kueue(fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}))
def test_fair_sharing_bears_a_queue_with_no_cohort(cluster, kueue):
    """With fair sharing, a job that would not fit even by preempting waits, in a ClusterQueue that has no cohort."""
    queue = kueue.queue(cpu="200m", preemption={"withinClusterQueue": "LowerPriority"})
    high = kueue.priority(100)
    low, peer = cluster.create(job(queue)), cluster.create(job(queue, priority=high))
    cluster.eventually(running(low) & running(peer))
    large = cluster.create(job(queue, cpu="200m", priority=high))
    cluster.never(reserved(large), until=declined(large))


def test_pod_level_limit_is_charged(cluster, kueue):
    """A job whose pod has only a pod-level limit waits for that much quota."""
    template = pod_template(resources={})
    template["spec"]["resources"] = {"limits": {"cpu": "200m"}}
    work = cluster.create(job(kueue.queue(cpu="100m"), template=template))
    cluster.never(reserved(work), until=declined(work))


@environment(Kueue(resources={"transformations": [{"input": "example.com/token", "outputs": {"cpu": "10m"}}]}))
def test_transformed_resource_adds_to_the_request(cluster, kueue):
    """Each pod set is charged the CPU that it requests, and the CPU that its other request is transformed into."""
    wanted = workload(kueue.queue({kueue.flavor(): {"cpu": 1, "example.com/token": 8}}))
    template = pod_template(resources={"requests": {"cpu": "50m"}, "limits": {"example.com/token": "1"}})
    wanted["spec"]["podSets"] = [{"name": f"part-{n}", "count": 1, "template": template} for n in range(8)]
    cluster.eventually(reserved(cluster.create(wanted)))


def test_deleted_local_queue_leaves_nothing_pending(cluster, kueue):
    """A ClusterQueue stops counting the Workloads of a LocalQueue that is deleted."""
    queue = kueue.queue(cpu=0)
    work = cluster.create(workload(queue))
    cluster.eventually(pending(work) & has_status(queue.cluster_queue, pendingWorkloads=1))
    queue.delete()
    cluster.eventually(pending(work, "doesn't exist"))


def test_job_starts_once_its_limit_range_allows_it(cluster, kueue):
    """A job that is over a LimitRange's maximum is admitted once that maximum is raised."""

    def at_most(cpu):
        return {"spec": {"limits": [{"type": "Container", "max": {"cpu": cpu}}]}}

    bounds = cluster.create({"apiVersion": "v1", "kind": "LimitRange", **at_most("50m")})
    size = {"cpu": "100m"}
    work = cluster.create(job(kueue.queue(**size), resources={"requests": size, "limits": size}))
    cluster.eventually(pending(work, "LimitRange"))
    cluster.never(reserved(work), until=sentinel())

    bounds.patch(at_most("100m"))
    cluster.eventually(admitted(work), within=timeouts.PROMPT)


def test_head_of_a_strict_queue_waits_quietly(cluster, kueue):
    """The status of a Workload comes to rest, if its first pod set fits either flavor and its second fits neither."""
    queue = kueue.queue({kueue.flavor(): {"cpu": "100m"} for _ in range(2)}, queueingStrategy="StrictFIFO")
    work = cluster.create(workload(queue, "100m", "200m"))
    cluster.eventually(pending(work))
    cluster.never(reserved(work), until=sentinel())

    status = work.read()["status"]
    cluster.never(satisfies(work, "has another status", lambda obj: obj["status"] != status), until=sentinel())


def test_workload_that_is_deleted_as_its_job_ends_goes(cluster, kueue):
    """A Workload goes if it is deleted between its Job's end and Kueue's record of that."""
    cluster.needs_to_create("validatingadmissionpolicies.admissionregistration.k8s.io")
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(work))
    doomed = work.workload()
    with hold(cluster, updating_status("Workload")) as held:
        work.succeed()
        cluster.eventually(succeeded(work))
        held.await_refusal()
        doomed.delete()
    cluster.eventually(gone(doomed), within=timeouts.PROMPT)


def test_job_that_borrows_from_afar_gets_what_it_preempted_for(cluster, kueue):
    """A job that needs another branch's quota, and a neighbour's too, is admitted before the neighbour's victim."""
    branch = kueue.cohort(parent=kueue.cohort(cpu="100m"))
    borrows = {"reclaimWithinCohort": "Any", "borrowWithinCohort": {"policy": "LowerPriority"}}
    own, neighbour = kueue.queue(cpu="200m", cohort=branch, preemption=borrows), kueue.queue(cpu="100m", cohort=branch)
    high = kueue.priority(100)
    cluster.eventually(running(cluster.create(job(neighbour, priority=high))))
    victim = cluster.create(job(neighbour))
    cluster.eventually(running(victim))

    large = cluster.create(job(own, cpu="300m", priority=high))
    cluster.eventually(~reserved(victim))
    cluster.never(reserved(victim), until=admitted(large))


@relies_on(Kueue, featureGates={"ReclaimablePods": True})
def test_last_pod_of_a_job_with_spare_parallelism_keeps_its_quota(cluster, kueue):
    """A job whose parallelism is above its completions gives back the quota of just the pods that have succeeded."""
    queue = kueue.queue(cpu="200m")
    work = cluster.create(job(queue, pods=3, spec={"completions": 2}))
    cluster.eventually(running(work, 2))
    work.succeed(1)
    cluster.eventually(has_workload(work, "with pods given back", lambda obj: dig(obj, "status", "reclaimablePods")))

    large = cluster.create(job(queue, cpu="200m"))
    cluster.never(reserved(large), until=declined(large))


@nodes(Node(name="a", labels={RACK: "a"}), Node(name="b", count=2, labels={RACK: "b"}))
def test_selector_counts_under_a_topology_of_racks(cluster, kueue):
    """A job that selects the roomier rack runs there, although the topology's lowest level is not the node."""
    topology = cluster.create(kueue_object("Topology", levels=[{"nodeLabel": RACK}]))
    queue = kueue.queue({kueue.flavor(nodeLabels=cluster.nodes.selector, topologyName=topology): {"cpu": 1}})
    template = pod_template(annotations={"kueue.x-k8s.io/podset-required-topology": RACK}, nodeSelector={RACK: "b"})
    work = cluster.create(job(queue, template=template))
    cluster.eventually(running(work, on=cluster.nodes.names["b"]), within=timeouts.PROMPT)


@environment(Kueue(featureGates={"ElasticJobsViaWorkloadSlices": True}))
def test_job_runs_on_when_its_waiting_slice_is_deleted(cluster, kueue):
    """An elastic job does not stay stopped on its quota, after the slice that waited for its growth is deleted."""
    elastic = {"kueue.x-k8s.io/elastic-job": "true"}
    work = cluster.create(job(kueue.queue(cpu="100m"), annotations=elastic, spec={"completions": 10}))
    cluster.eventually(running(work))
    first = work.workload()
    work.patch({"spec": {"parallelism": 2}})
    cluster.eventually(has_workload(work, "for 2 pods", lambda obj: dig(obj, "spec", "podSets", 0, "count") == 2))

    (waiting := work.workload()).delete()
    cluster.eventually(gone(waiting))
    cluster.never(running(work, 2), until=sentinel())
    cluster.eventually(running(work) | ~reserved(first) | finished(first), within=timeouts.PROMPT)


def test_job_that_gains_a_priority_while_it_holds_quota_starts(cluster, kueue):
    """A job that is given its first priority class while it awaits a check starts once the check is ready."""
    check = kueue.check()
    work = cluster.create(job(kueue.queue(cpu="100m", checks=[check])))
    cluster.eventually(reserved(work))
    work.patch({"metadata": {"labels": {"kueue.x-k8s.io/priority-class": kueue.priority(100).name}}})

    kueue.answer(check, work, "Ready")
    cluster.eventually(running(work), within=timeouts.PROMPT)
